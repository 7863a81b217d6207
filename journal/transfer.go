package journal

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/google/uuid"
)

// Export writes what [List] returns as JSONL. If the leaf is not where those
// lines leave it, a leaf record ends them, so that [Import] gives the same
// conversation.
func Export(ctx context.Context, s Storage, w io.Writer) error {
	// An append between these two calls then cannot give a leaf that is not listed.
	leaf, err := s.Leaf(ctx)
	if err != nil {
		return err
	}
	entries, err := List(ctx, s)
	if err != nil {
		return err
	}
	if t := readTree(entries); t.leaf != t.position(leaf) {
		// The id is derived, so that exporting twice gives the same bytes.
		id := uuid.NewSHA1(uuid.Nil, []byte(entries[len(entries)-1].ID)).String()
		entries = append(entries, Entry{ID: id, Type: TypeLeaf, LeafID: leaf})
	}
	return Write(w, entries...)
}

// Import appends JSONL to s in one batch, and leaves the leaf at the last
// line. One bad line, a torn one too, fails it whole, with an error that names
// the line.
//
// Missing ids are filled in, and sequence numbers are dropped, since they
// counted another journal. An entry may come before its parent, but a cycle is
// refused. An entry whose parent is neither in the input nor in s becomes a
// root, and keeps that id in the field missing_parent_id.
func Import(ctx context.Context, s Storage, r io.Reader) error {
	in := importer{byID: map[string]int{}}
	if err := in.read(ctx, r); err != nil {
		return err
	}
	if err := in.cutMissingParents(ctx, s); err != nil {
		return err
	}
	batch, err := in.parentsFirst()
	if err != nil {
		return err
	}
	return s.Append(ctx, batch...)
}

type importer struct {
	entries []Entry
	places  []LineError // where each entry was read
	byID    map[string]int
	// leaf is where the lines so far leave the leaf, if they moved it.
	leaf *string
}

func (in *importer) read(ctx context.Context, r io.Reader) error {
	lines := newLineReader(r)
	for ctx.Err() == nil {
		var e Entry
		if err := lines.read(&e); err == io.EOF { //nolint:errorlint // as in Read
			return nil
		} else if err != nil {
			return err
		}
		if first, taken := in.byID[e.ID]; taken {
			return lines.at(invalid("id %.100q is already in use on line %d", e.ID, in.places[first].Line))
		}
		in.add(e)
		in.places = append(in.places, LineError{Line: lines.line, Offset: lines.start})
	}
	return ctx.Err()
}

func (in *importer) add(e Entry) {
	e.Sequence = 0
	if e.ID == "" {
		e.ID = NewID()
	}
	if e.inTree() {
		if e.Follow && in.leaf != nil {
			e.ParentID, e.Follow = *in.leaf, false
		}
		in.leaf = new(e.ID)
	} else if e.Type == TypeLeaf {
		in.leaf = new(e.LeafID)
	}
	in.byID[e.ID] = len(in.entries)
	in.entries = append(in.entries, e)
}

func (in *importer) cutMissingParents(ctx context.Context, s Storage) error {
	stored := map[string]bool{"": true}
	for i := range in.entries {
		if in.parent(i) != none {
			continue
		}
		e := &in.entries[i]
		id := e.needs()
		if _, asked := stored[id]; !asked {
			_, err := s.GetBranch(ctx, id)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			stored[id] = err == nil
		}
		if stored[id] {
			continue
		}
		if e.Type == TypeLeaf {
			return in.refuse(i, unknownLeaf(id))
		}
		var quoted encoder
		quoted.quote(id)
		store(&e.Extra, []byte("missing_parent_id"), quoted.buf)
		e.ParentID = ""
	}
	return nil
}

func (in *importer) refuse(i int, err error) error {
	return &LineError{Line: in.places[i].Line, Offset: in.places[i].Offset, Err: err}
}

// needs returns the id of the node that e hangs under or moves the leaf to.
func (e *Entry) needs() string {
	if e.inTree() {
		return e.ParentID
	}
	if e.Type == TypeLeaf {
		return e.LeafID
	}
	return ""
}

// parent returns the position of the node that an entry needs.
func (in *importer) parent(i int) int {
	if at, ok := in.byID[in.entries[i].needs()]; ok && in.entries[at].inTree() {
		return at
	}
	return none
}

// parentsFirst returns the entries in their order, except that a parent comes
// before its children.
func (in *importer) parentsFirst() ([]Entry, error) {
	seenFrom := make([]int, len(in.entries)) // 1 + the position whose walk met the entry
	batch := make([]Entry, 0, len(in.entries))
	moved := false
	var line []int
	for i := range in.entries {
		line = line[:0]
		at := i
		for ; at != none && seenFrom[at] == 0; at = in.parent(at) {
			seenFrom[at], line = i+1, append(line, at)
		}
		if at != none && seenFrom[at] == i+1 {
			return nil, in.refuse(at, cycleAt(in.entries[at].ID))
		}
		moved = moved || len(line) > 1
		for _, at := range slices.Backward(line) {
			batch = append(batch, in.entries[at])
		}
	}
	if moved { // the last line may no longer be last
		batch = append(batch, Entry{ID: NewID(), Type: TypeLeaf, LeafID: *in.leaf})
	}
	return batch, nil
}
