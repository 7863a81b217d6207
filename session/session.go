package session

import (
	"context"
	"iter"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Session is a handle on one session. It holds no state and no open file: any
// number of handles, in any number of processes, see the same session.
type Session struct {
	store     *Store
	snapshots *snapshot.Store
	id, birth string
}

func (s *Store) handle(snapshots *snapshot.Store, state snapshot.State) *Session {
	return &Session{store: s, snapshots: snapshots, id: state.ID, birth: state.Birth}
}

// ID is the session's id.
func (s *Session) ID() string { return s.id }

func (s *Session) shortID() string { return snapshot.ShortID(s.id) }

// Info returns the session's metadata as it stands.
func (s *Session) Info(context.Context) (Info, error) {
	b, err := s.branch()
	if err != nil {
		return Info{}, err
	}
	return s.store.infoOf(b.State), nil
}

func (s *Session) branch() (snapshot.Branch, error) {
	b, err := s.snapshots.Load(s.id)
	if err == nil {
		err = s.checkBirth(b.State)
	}
	return b, err
}

func (s *Session) checkBirth(state snapshot.State) error {
	if state.Birth == s.birth {
		return nil
	}
	return problem.New(ErrNotFound, "session %s was deleted, and its id now names another: get that one afresh", s.shortID())
}

// Append adds entries to the journal and syncs them, all or none, and returns them
// with missing ids, sequences and times filled in. A tree entry with no parent
// hangs under the leaf if it has no id or has Follow set, as those from
// [journal.NewMessage] do; with an id of its own it is a new root.
func (s *Session) Append(ctx context.Context, entries ...journal.Entry) (stored []journal.Entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	err = s.write(ctx, access{}, func(tx *Tx) error {
		stored, err = tx.writer.Add(entries...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return stored, nil
}

// Entries yields the journal from sequence from on, with what a running turn has
// written so far. Poll it with the next sequence to follow a turn's progress.
func (s *Session) Entries(ctx context.Context, from int64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		if _, err := s.branch(); err != nil {
			yield(journal.Entry{}, err)
			return
		}
		for e, err := range s.snapshots.Entries(s.id, from) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func (s *Session) allEntries(ctx context.Context) ([]journal.Entry, error) {
	var all []journal.Entry
	for e, err := range s.Entries(ctx, 1) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// Context builds the conversation on the current path, as compactions leave it. It
// costs what the context holds: only the first call for a session, or after going back
// past a compaction or to another branch, reads the whole journal.
func (s *Session) Context(ctx context.Context) (journal.Context, error) {
	b, err := s.branch()
	if err != nil {
		return journal.Context{}, err
	}
	return history.Context(ctx, s.snapshots, b.State)
}

// AgentContext is what to send to the model: basePrompt and the session's overlay
// as one system prompt, and the messages, with every tool call paired with a result.
// It costs what [Session.Context] does.
func (s *Session) AgentContext(ctx context.Context, basePrompt string) (journal.AgentContext, error) {
	b, err := s.branch()
	if err != nil {
		return journal.AgentContext{}, err
	}
	built, err := history.Context(ctx, s.snapshots, b.State)
	return built.Agent(basePrompt, b.State.Overlay), err
}

// Resolve finds a snapshot by a revision such as "@3" (the end of turn 3), "@3^"
// (just before it) or a name. The empty revision is the newest snapshot.
func (s *Session) Resolve(_ context.Context, rev string) (snapshot.Snapshot, error) {
	if _, err := s.branch(); err != nil {
		return snapshot.Snapshot{}, err
	}
	found, err := s.snapshots.Resolve(rev, s.id)
	return found.Snapshot, err
}

// History yields the session's snapshots, newest first.
func (s *Session) History(ctx context.Context) iter.Seq2[snapshot.Snapshot, error] {
	tip, err := s.Resolve(ctx, "")
	if err != nil {
		return func(yield func(snapshot.Snapshot, error) bool) { yield(snapshot.Snapshot{}, err) }
	}
	return s.snapshots.History(tip)
}

// Sidecar returns the session's private folder, making it if needed. What a
// harness keeps there survives restarts, is never committed, and stays behind at a fork.
func (s *Session) Sidecar(ctx context.Context) (string, error) {
	lock, err := s.store.dir.Lock(ctx, disk.Shared)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if _, err := s.branch(); err != nil {
		return "", err
	}
	dir := s.store.dir.Sidecar(s.id)
	return dir, disk.EnsureDir(dir)
}

// Workspace is the folder that the session records, or empty. A fork has none
// until it is resumed, attached, or made with a folder of its own.
func (s *Session) Workspace() string {
	place, _ := project.Of(s.store.dir, s.id) // If the tie cannot be read, every write says so.
	return place.Root
}

// Attach makes dir the session's workspace, and the session the current one there.
// No file changes: whatever differs from the newest snapshot is recorded as the
// user's edit when the next turn begins. A session that was pulled with files is
// [ErrConflict] until [Session.Resume] has put those in a folder.
func (s *Session) Attach(ctx context.Context, dir string) error {
	root, err := s.store.checkWorkspace(dir)
	if err != nil {
		return err
	}
	if root == "" {
		return problem.New(ErrInvalid, "the workspace's folder is empty: name one")
	}
	if s.store.noFiles {
		return errNoFiles()
	}
	return s.write(ctx, access{files: true, root: root}, func(tx *Tx) error {
		if s.Workspace() != root && tx.heldElsewhere() {
			return inFlight(tx.state())
		}
		if err := tx.checkArrived(); err != nil {
			return err
		}
		return tx.bind()
	})
}

// SnapshotOptions describes a manual snapshot. Every field may be left empty.
type SnapshotOptions struct {
	Description string
	Name        string // a revision to find it by, unique in the session
	Values      Values
}

// Snapshot commits the conversation and the files as they stand, also during a turn.
func (s *Session) Snapshot(ctx context.Context, o SnapshotOptions) (snap snapshot.Snapshot, err error) {
	err = s.Record(ctx, func(tx *Tx) error {
		if err := tx.recordOwed(ctx); err != nil {
			return err
		}
		snap, err = tx.Snapshot(ctx, o.Values.addTo(snapshot.Facts{Kind: snapshot.Manual, Name: o.Name, Description: o.Description}))
		return err
	})
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return snap, nil
}

func errNoFiles() error {
	return problem.New(ErrInvalid, "this store was opened WithCreator, so it uses no workspace: drop that option, or the folder")
}

func inFlight(state snapshot.State) error {
	return problem.New(ErrTurnInFlight, "turn %d of session %s is still running: wait for it to end", state.Turn.Number, snapshot.ShortID(state.ID))
}
