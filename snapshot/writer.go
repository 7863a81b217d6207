package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// Writer changes one session while it holds the session's lock. [Writer.Add]
// and [Writer.Stage] change only memory and an unpublished pack; [Writer.Sync] or
// [Writer.Publish] stores the result. Whatever is not stored at Close is dropped.
// After an error from anything but Add, only Close may follow.
type Writer struct {
	store  *Store
	locks  []*disk.Lock
	batch  *repo.Batch
	packer packer

	ref    repo.ID // what the branch points at; zero until a new session is published
	base   Snapshot
	stored State // what the branch and the live journal hold
	live   *liveJournal
	index  idIndex
	torn   string

	state State
	added []addedEntry // neither in the live journal nor in a segment
	keys  map[key]bool // of all entries that are not stored yet
	tree  nextTree
}

type addedEntry struct {
	entry journal.Entry
	line  []byte
}

// Lock waits for a session's lock and returns its writer. Snapshots go into b, which
// may hold captured files already; nil starts a new batch.
func (s *Store) Lock(ctx context.Context, id string, b *repo.Batch) (*Writer, error) {
	if _, err := s.ref(id); err != nil {
		return nil, err
	}
	w, err := s.lock(ctx, id, b)
	if err != nil {
		return nil, err
	}
	if err := w.load(id); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Create returns the writer of a new session that begins with state, after the
// snapshot from, which is zero unless this is a fork. The session exists once a
// staged snapshot is published. An id in use is [ErrExists].
func (s *Store) Create(ctx context.Context, state State, from Snapshot, b *repo.Batch) (*Writer, error) {
	if state.ID == "" {
		state.ID = uuid.NewString()
	}
	if err := CheckID(state.ID); err != nil {
		return nil, err
	}
	w, err := s.lock(ctx, state.ID, b)
	if err != nil {
		return nil, err
	}
	if err := w.prepareNew(ctx, state.ID, from); err != nil {
		w.Close()
		return nil, err
	}
	if state.CreatedAt.IsZero() {
		state.CreatedAt = now()
	}
	state.Birth, state.UpdatedAt = uuid.NewString(), state.CreatedAt
	if state.CreatedAt.After(now().Add(clockSkew)) {
		state.UpdatedAt = now()
	}
	w.live = &liveJournal{path: s.dir.LiveJournal(state.ID), cacheDir: s.dir.SessionCache(state.ID)}
	w.base, w.stored, w.state = from, state, state
	w.tree = nextTree{parent: from, state: state}
	return w, nil
}

// prepareNew makes sure that id is free, and clears what a deleted session left under it.
func (w *Writer) prepareNew(ctx context.Context, id string, from Snapshot) error {
	if _, err := w.store.ref(id); err == nil {
		return problem.New(ErrExists, "session %q already exists: choose another id, or resume it", id)
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := w.keepAlive(ctx, from); err != nil {
		return err
	}
	return w.store.removeUntracked(id)
}

// keepAlive guards against a fork of something that was deleted since it was read,
// and that a gc has dropped or is about to.
func (w *Writer) keepAlive(ctx context.Context, from Snapshot) error {
	s := w.store
	if from.Commit.IsZero() {
		return nil
	}
	if tip, err := s.Tip(from.Session.ID); err == nil {
		if own, err := s.At(tip, from.Number); err == nil && own.Commit == from.Commit {
			return nil // No branch is deleted while a writer has the store lock.
		}
	}
	lock, err := s.dir.KeepGarbage(ctx)
	if err != nil {
		return err
	}
	w.locks = append(w.locks, lock)
	// Our own handle may still have a dropped pack open.
	fresh, err := repo.Open(s.repo.Dir())
	if err != nil {
		return err
	}
	defer fresh.Close()
	if !fresh.Has(from.Commit) {
		return problem.New(ErrNotFound, "snapshot %s is no longer in the store: see sessgit log", from.Commit.Short())
	}
	return nil
}

func (s *Store) lock(ctx context.Context, id string, b *repo.Batch) (*Writer, error) {
	shared, err := s.dir.Lock(ctx, disk.Shared)
	if err != nil {
		return nil, err
	}
	own, err := s.dir.LockSession(ctx, id)
	if err != nil {
		shared.Release()
		return nil, err
	}
	index := idIndex{path: filepath.Join(s.dir.SessionCache(id), "ids")}
	return &Writer{store: s, locks: []*disk.Lock{own, shared}, batch: b, index: index, keys: map[key]bool{}}, nil
}

func (w *Writer) load(id string) (err error) {
	if w.live, w.base, err = w.store.openLive(id); err != nil {
		return err
	}
	if w.stored, err = w.live.fold(w.base); err != nil {
		return err
	}
	w.ref, w.state = w.base.Commit, w.stored
	w.tree = nextTree{parent: w.base, state: w.base.Session}
	if w.live.torn != nil {
		w.torn, err = w.live.setTornAside()
	}
	return err
}

// Close drops what is not stored and releases the lock.
func (w *Writer) Close() {
	if w.batch != nil {
		_ = w.packer.wait() // What failed is dropped with the rest.
		w.batch.Discard()
	}
	if w.live != nil {
		w.live.close()
	}
	for _, lock := range w.locks {
		lock.Release()
	}
}

// Branch is the session with all that was added and staged so far.
func (w *Writer) Branch() Branch { return Branch{Tip: w.tree.parent, State: w.state} }

// Batch is the pack that the next Publish stores.
func (w *Writer) Batch() *repo.Batch {
	if w.batch == nil {
		w.batch = w.store.repo.NewBatch()
	}
	return w.batch
}

// Torn is the file in which taking the lock set aside a torn journal tail, or empty.
func (w *Writer) Torn() string { return w.torn }

// Has reports whether an entry id is taken.
func (w *Writer) Has(id string) (bool, error) {
	if taken, err := w.has(treeKey(id)); taken || err != nil {
		return taken, err
	}
	return w.has(recordKey(id))
}

func (w *Writer) has(k key) (bool, error) {
	if w.keys[k] {
		return true, nil
	}
	if !w.index.loaded {
		var err error
		if w.ref.IsZero() {
			err = w.index.loadInherited(w.store, w.base)
		} else {
			err = w.index.load(w.store, w.stored)
		}
		if err != nil {
			return false, err
		}
	}
	return w.index.has(k), nil
}

// Add checks entries and takes them all, or none. It returns them with their
// missing ids, sequences, times and turn numbers filled in. A tree entry without a
// parent hangs under the leaf if it has no id or has Follow set; otherwise it is a root.
func (w *Writer) Add(entries ...journal.Entry) ([]journal.Entry, error) {
	state, count := w.state, len(w.added)
	filled := slices.Clone(entries)
	var keys []key
	for i := range filled {
		if err := w.add(&filled[i]); err != nil {
			w.state, w.added = state, w.added[:count]
			for _, k := range keys {
				delete(w.keys, k)
			}
			return nil, &EntryError{Index: i, Err: err}
		}
		for _, k := range keysOf(filled[i], w.state.Turn.Number) {
			keys, w.keys[k] = append(keys, k), true
		}
	}
	return filled, nil
}

// EntryError says which entry of a batch was refused.
type EntryError struct {
	Index int // from 0
	Err   error
}

func (e *EntryError) Error() string { return fmt.Sprintf("entry %d: %v", e.Index+1, e.Err) }

// Unwrap returns the cause, which matches [journal.ErrInvalid] if the entry is at fault.
func (e *EntryError) Unwrap() error { return e.Err }

func (w *Writer) add(e *journal.Entry) error {
	supplied := e.ID != ""
	w.fill(e)
	if err := e.Validate(); err != nil {
		return err
	}
	if err := w.checkIDs(*e, supplied); err != nil {
		return err
	}
	line, err := e.AppendJSON(nil)
	if err != nil {
		return problem.New(journal.ErrInvalid, "%w", err)
	}
	if len(line) > journal.MaxLine {
		return problem.New(journal.ErrInvalid, "it takes %d bytes, over the limit of %d: store large data as a file", len(line), journal.MaxLine)
	}
	if err := w.state.apply(*e); err != nil {
		return problem.New(journal.ErrInvalid, "%w", err)
	}
	w.added = append(w.added, addedEntry{*e, line})
	return nil
}

func (w *Writer) fill(e *journal.Entry) {
	if e.InTree() {
		if e.ParentID == "" && (e.Follow || e.ID == "") {
			e.ParentID = w.state.Leaf
		}
		e.Follow = false
	}
	if e.ID == "" {
		e.ID = journal.NewID()
	}
	if e.Sequence == 0 {
		e.Sequence = w.state.Sequence + 1
	}
	if e.At.IsZero() {
		e.At = now()
	}
	if e.Turn == 0 && e.Type == journal.TypeTurnStart {
		e.Turn = w.state.Turn.Number + 1
	}
	if e.Turn == 0 && e.Type == journal.TypeTurnEnd {
		e.Turn = w.state.Turn.Number
	}
}

// checkIDs consults the index only where the answer is not known: a generated id
// is free, and the leaf exists.
func (w *Writer) checkIDs(e journal.Entry, supplied bool) error {
	if supplied {
		if taken, err := w.Has(e.ID); taken || err != nil {
			return refuse(err, "id %q is taken: give each entry its own", e.ID)
		}
	}
	if startsSpan(e) {
		if taken, err := w.has(spanKey(e, w.state.Turn.Number)); taken || err != nil {
			return refuse(err, "%s of %q occurs twice in this turn: give each its own id", e.Type, spanOf(e).ID)
		}
	}
	field, target := "parent_id", e.ParentID
	if e.Type == journal.TypeLeaf {
		field, target = "leaf_id", e.LeafID
	} else if !e.InTree() {
		return nil
	}
	if target == "" || target == w.state.Leaf {
		return nil
	}
	known, err := w.has(treeKey(target))
	if known || err != nil {
		return err
	}
	return problem.New(errors.Join(journal.ErrInvalid, journal.ErrNotFound), "%s %q is no entry of this conversation: append that entry first", field, target)
}

func refuse(err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return problem.New(journal.ErrInvalid, format, args...)
}

// Sync stores the added entries in the live journal, with one write and one sync.
// If there is more to store than entries, it is [Writer.Publish].
func (w *Writer) Sync(ctx context.Context) error {
	if w.ref.IsZero() || w.tree.opened {
		return w.Publish(ctx)
	}
	if len(w.added) == 0 {
		return nil
	}
	var lines []byte
	for _, a := range w.added {
		lines = append(lines, a.line...)
	}
	var err error
	if w.live.file == nil || w.stored.Sequence == w.base.Session.Sequence {
		err = w.live.create(w.base, lines)
	} else {
		err = w.live.append(lines)
	}
	if err != nil {
		return fmt.Errorf("cannot write the journal of session %s: %w", ShortID(w.state.ID), err)
	}
	w.markStored()
	saveFold(w.live.cacheDir, w.ref, w.live.info, w.state)
	return nil
}

// Publish stores the staged snapshots: the pack is synced, then the branch moves.
// Entries added since the last Stage get a snapshot of kind [Meta].
func (w *Writer) Publish(ctx context.Context) error {
	if w.state.Sequence > w.tree.parent.Session.Sequence || w.tree.nativeChanged {
		if _, err := w.Stage(Facts{Kind: Meta}, Files{}); err != nil {
			return err
		}
	}
	tip := w.tree.parent
	if tip.Commit == w.base.Commit {
		return nil
	}
	if err := w.packer.wait(); err != nil {
		return err
	}
	update := repo.RefUpdate{Name: layout.Ref(w.state.ID), Old: w.ref, New: tip.Commit, Reason: string(tip.Kind)}
	if err := w.Batch().Publish(ctx, update); err != nil {
		return err
	}
	if w.live.file != nil {
		// Should the file survive a crash, readers skip what the commit covers.
		w.live.close()
		_ = disk.Remove(w.live.path)
	}
	w.batch, w.ref, w.base = nil, tip.Commit, tip
	w.tree = nextTree{parent: tip, state: tip.Session}
	w.markStored()
	return nil
}

func (w *Writer) markStored() {
	if len(w.keys) > 0 {
		w.index.extend(slices.Collect(maps.Keys(w.keys)), w.stored, w.state)
	}
	w.stored, w.added, w.keys = w.state, nil, map[key]bool{}
}
