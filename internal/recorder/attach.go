package recorder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// subagentKind is the kind of a subagent's child session.
const subagentKind = "subagent"

// sessionFor returns the session that records an event, with a workspace, or nil
// if there is nothing to record. Merely opening an agent starts no session.
func (r *Recorder) sessionFor(ctx context.Context, j job) (*session.Session, error) {
	s, err := r.find(ctx, j.native())
	if err != nil {
		return nil, err
	}
	if s != nil && s.Workspace() != "" {
		if _, err := project.Folder(s.Workspace()); err == nil {
			return s, nil
		}
	}
	known := j.native().boundIn(r.dir()) != "" // so imported or deleted, and not missed
	if !j.showsUse() && (known || j.Event.Kind != agent.SessionEnd) {
		return nil, nil
	}
	t, err := j.open()
	if err != nil {
		return nil, err
	}
	defer closeTranscript(t)
	if t != nil && t.Parent != "" {
		if j.Event.Kind == agent.TurnEnd {
			_, _, err = r.importLocked(ctx, importing{native: j.native(), t: t, live: true})
		}
		return nil, err
	}
	return r.attach(ctx, s, j, t)
}

// attach ties an agent's session to the event's workspace. s is nil if it is new to the store.
func (r *Recorder) attach(ctx context.Context, s *session.Session, j job, t *agent.Transcript) (*session.Session, error) {
	n := j.native()
	history, err := previewOf(t, agent.Cursor{}, agent.Options{Live: true}, j.Event)
	if err != nil {
		return nil, err
	}
	if s == nil && history.prompts == 0 {
		if !j.showsUse() {
			return nil, nil
		}
		if s, err := r.joinTry(ctx, j); s != nil || err != nil {
			return s, err
		}
		id := uuid.NewString()
		if err := n.bind(r.dir(), id); err != nil {
			return nil, err
		}
		return r.Store.Create(ctx, session.Options{ID: id, Workspace: j.Root, Harness: n.Agent})
	}
	// Turns that came after the folder's last capture were missed by hooks, and the
	// files are as they left them. Older ones are history, and get no files.
	last := r.lastCapture(j.Root)
	precedes := func(at time.Time) bool { return !last.Files.IsZero() && last.At.Before(at) }
	im := importing{native: n, t: t, live: true}
	if s == nil {
		if precedes(history.first) {
			im.baseline = last
		}
		if s, err = r.createEmpty(ctx, im); err != nil {
			return nil, err
		}
	}
	if t != nil && !j.followsWork() && (!precedes(history.last) || t.ForkedFrom != "") {
		if _, _, err := r.importLocked(ctx, im); err != nil {
			return nil, err
		}
	}
	return s, s.Attach(ctx, j.Root)
}

// lastCapture is the newest snapshot of a folder's current session, or zero.
func (r *Recorder) lastCapture(root string) snapshot.Snapshot {
	place, ok := project.Lookup(r.dir(), root)
	snapshots, err := r.Store.Snapshots()
	if !ok || err != nil {
		return snapshot.Snapshot{}
	}
	tip, _ := snapshots.Tip(place.Current()) // without one, nothing is known of the files
	return tip
}

func (r *Recorder) createEmpty(ctx context.Context, im importing) (*session.Session, error) {
	w, err := r.create(ctx, im)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	id := w.Branch().State.ID
	if err := im.bind(r.dir(), id); err != nil {
		return nil, err
	}
	if err := w.Publish(ctx); err != nil {
		return nil, err
	}
	return r.Store.Get(ctx, id)
}

// create returns the writer of a new session for a transcript, with nothing read yet.
func (r *Recorder) create(ctx context.Context, im importing) (*snapshot.Writer, error) {
	snapshots, err := r.Store.Snapshots()
	if err != nil {
		return nil, err
	}
	if w, err := r.createFork(ctx, snapshots, im); w != nil || err != nil {
		return w, err
	}
	state := snapshot.State{Harness: im.Agent, Cwd: im.t.Dir, CreatedAt: im.t.Started.UTC()}
	if im.t.Parent != "" || im.parent != "" {
		parent, err := r.bound(ctx, native{im.Agent, im.t.Parent})
		if err != nil {
			return nil, err
		}
		state.Kind, state.ParentID = subagentKind, im.parent
		if parent != nil {
			state.ParentID = cmp.Or(im.parent, parent.ID())
		}
	}
	w, err := snapshots.Create(ctx, state, snapshot.Snapshot{}, nil)
	if err != nil {
		return nil, err
	}
	if err = follow(w, im.native, progress{}); err == nil {
		_, err = w.Stage(snapshot.Facts{Kind: snapshot.Start, At: w.Branch().State.CreatedAt, Head: im.baseline.Head}, im.baseline.Files)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// follow makes n, with an empty stream, the session's transcript from where it now stands.
func follow(w *snapshot.Writer, n native, p progress) error {
	state := w.Branch().State
	p.Leaf, p.Turn = state.Leaf, state.Turn.ID
	cursor, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return w.SetNative(snapshot.Native{Agent: n.Agent, ID: n.ID, Cursor: cursor})
}

// createFork mirrors the agent's own fork of a recorded session as a fork of its
// branch. It returns nil where the store lacks the point at which they part.
func (r *Recorder) createFork(ctx context.Context, snapshots *snapshot.Store, im importing) (*snapshot.Writer, error) {
	if im.t.ForkedFrom == "" || im.t.Parent != "" {
		return nil, nil
	}
	source, err := r.bound(ctx, native{im.Agent, im.t.ForkedFrom})
	if source == nil || err != nil {
		return nil, err
	}
	b, err := snapshots.Load(source.ID())
	if err != nil {
		return nil, err
	}
	at, leaf, err := forkPoint(snapshots, b, im.t)
	if leaf == "" || err != nil {
		return nil, err
	}
	id := uuid.NewString()
	if err := im.bind(r.dir(), id); err != nil {
		return nil, err
	}
	if _, err := fork.Create(ctx, snapshots, fork.At(b, at), fork.Options{ID: id}); err != nil {
		return nil, err
	}
	w, err := snapshots.Lock(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	if err := followFork(ctx, w, im.native, leaf, progress{Rewound: leaf != at.Session.Leaf}); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// followFork has a new fork follow n from the entry at which n left its source.
func followFork(ctx context.Context, w *snapshot.Writer, n native, leaf string, p progress) error {
	if p.Rewound {
		if _, err := w.Add(journal.Entry{Type: journal.TypeLeaf, LeafID: leaf}); err != nil {
			return err
		}
	}
	if err := follow(w, n, p); err != nil {
		return err
	}
	return w.Publish(ctx)
}

// forkPoint finds the last of the entries that t copied from a session, and the end of its turn.
func forkPoint(snapshots *snapshot.Store, b snapshot.Branch, t *agent.Transcript) (at snapshot.Snapshot, leaf string, err error) {
	copied := map[string]bool{}
	for item, err := range t.Decode(new(agent.Cursor), agent.Options{Live: true}) {
		if err != nil {
			return at, "", err
		}
		if item.Kind == agent.Entry && item.Inherited && item.Entry.Message != nil {
			copied[item.Entry.ID] = true
		}
	}
	turn, leafTurn := 0, 0
	for e, err := range snapshots.Journal(b.Tip, 1) {
		if err != nil {
			return at, "", err
		}
		if e.Type == journal.TypeTurnStart {
			turn = e.Turn
		}
		if copied[e.ID] || leaf != "" && e.ParentID == leaf && e.Message == nil && turn == leafTurn {
			leaf, leafTurn = e.ID, turn
		}
	}
	if leaf == "" {
		return at, "", nil
	}
	if at, err = snapshots.AfterTurn(b.Tip, leafTurn); errors.Is(err, snapshot.ErrNotFound) {
		return at, "", nil
	}
	return at, leaf, err
}
