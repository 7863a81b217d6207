package snapshot

import (
	"errors"
	"io"
	"slices"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// lostEntryType is the custom type of an entry that stands for one that was lost.
const lostEntryType = "sessgit.lost"

// Mend keeps what is lost of the conversation out of the next snapshot. Each journal
// entry that cannot be read gives way to a custom entry of type "sessgit.lost", so
// that the others still form a tree, and a transcript that cannot be read is left
// behind. Call it before anything is staged.
func (w *Writer) Mend() error {
	if err := w.openTree(); err != nil {
		return err
	}
	if err := w.mendJournal(); err != nil {
		return err
	}
	return w.mendNative()
}

func (w *Writer) mendJournal() error {
	t := &w.tree
	entries, err := w.store.survivors(entryID(t.root, layout.JournalDir), w.base.Session.Sequence)
	if err != nil || !slices.ContainsFunc(entries, isLost) {
		return err
	}
	fillGaps(entries, w.base.Session)
	t.root = withEntry(t.root, layout.JournalDir, repo.ModeTree, repo.ID{})
	for i, e := range entries {
		if len(t.lines) == 0 {
			t.first = e.Sequence
		}
		if t.lines, err = e.AppendJSON(t.lines); err == nil && (len(t.lines) >= segmentSize || i == len(entries)-1) {
			err = t.flushJournal(w.Batch())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isLost(e journal.Entry) bool { return e.Sequence == 0 }

// survivors returns a journal's entries in order, with the zero entry for each
// that cannot be read.
func (s *Store) survivors(tree repo.ID, count int64) ([]journal.Entry, error) {
	entries := make([]journal.Entry, count)
	for seg, err := range segmentsBackward(s.repo, tree, 2) {
		if errors.Is(err, repo.ErrDamaged) {
			continue
		} else if err != nil {
			return nil, err
		}
		for e, err := range s.readSegment(seg) {
			if err == nil && e.Sequence >= 1 && e.Sequence <= count {
				entries[e.Sequence-1] = e
			}
		}
	}
	return entries, nil
}

// fillGaps puts a stand-in where an entry is lost. An id that later entries name
// goes to the nearest stand-in before them.
func fillGaps(entries []journal.Entry, state State) {
	known, leaf := map[string]bool{"": true}, ""
	var unnamed []int
	claim := func(id string) {
		if last := len(unnamed) - 1; !known[id] && last >= 0 {
			entries[unnamed[last]].ID, known[id], unnamed = id, true, unnamed[:last]
		}
	}
	for i, e := range entries {
		if isLost(e) {
			entries[i] = journal.Entry{Sequence: int64(i + 1), ID: journal.NewID(), ParentID: leaf, Type: journal.TypeCustom, CustomType: lostEntryType, At: state.UpdatedAt}
			unnamed = append(unnamed, i)
			continue
		}
		claim(e.ParentID)
		claim(e.LeafID)
		known[e.ID] = true
		if e.InTree() {
			leaf = e.ID
		} else if e.Type == journal.TypeLeaf {
			leaf = e.LeafID
		}
	}
	claim(state.Leaf)
}

// mendNative empties each damaged stream. Its name stays taken, as streams are numbered.
func (w *Writer) mendNative() error {
	t, r := &w.tree, w.store.repo
	streams, err := r.Tree(entryID(t.root, layout.NativeDir))
	if err != nil && !errors.Is(err, repo.ErrDamaged) {
		return err
	}
	for i, stream := range streams {
		for seg, err := range segmentsBackward(r, stream.ID, 2) {
			if err != nil || r.Check(seg.id) != nil {
				streams[i].ID = repo.EmptyTree()
			}
		}
	}
	var id repo.ID
	if len(streams) > 0 {
		if id, err = w.Batch().Tree(streams); err != nil {
			return err
		}
	}
	t.root = withEntry(t.root, layout.NativeDir, repo.ModeTree, id)
	if n := t.state.Native; n.Size == 0 || entryID(streams, n.Stream) != repo.EmptyTree() && w.store.WriteNative(io.Discard, w.base, 0) == nil {
		return nil
	}
	w.change(func(s *State) { s.Native.Size, s.Native.Leaf, s.Native.Cursor, s.Native.Sealed = 0, "", nil, true })
	return nil
}
