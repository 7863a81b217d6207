package remote

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// arrive moves a session's branch to a remote's line, which has been checked.
func (t *transfer) arrive(ctx context.Context, theirs snapshot.Snapshot) (Outcome, error) {
	id := theirs.Session.ID
	w, err := t.store.Lock(ctx, id, nil)
	if errors.Is(err, snapshot.ErrNotFound) {
		return t.arriveNew(ctx, theirs)
	} else if err != nil {
		return Outcome{}, err
	}
	defer w.Close()
	if _, here := project.Of(t.dir, id); here && w.Branch().State.Turn.Running() {
		return Outcome{}, problem.New(session.ErrTurnInFlight, "session %s went on at %s, and its turn %d is still running here: let it end, or run sessgit stop, then try again",
			snapshot.ShortID(id), t.remote, w.Branch().State.Turn.Number)
	}
	if err := w.Publish(ctx); err != nil {
		return Outcome{}, err
	}
	return t.advance(ctx, w.Branch(), theirs)
}

// arriveNew builds on whatever the store has of the sessions that this one came from.
func (t *transfer) arriveNew(ctx context.Context, theirs snapshot.Snapshot) (Outcome, error) {
	id := theirs.Session.ID
	sources, err := t.sources(theirs)
	if err != nil {
		return Outcome{}, t.unusable(id, err)
	}
	var tips []snapshot.Snapshot
	for _, source := range sources {
		if tip, err := t.store.Tip(source); err == nil {
			tips = append(tips, tip)
		}
	}
	base, err := t.meetAny(theirs, tips)
	if err != nil {
		return Outcome{}, err
	}
	tip, snaps, err := t.bringHome(ctx, base, theirs)
	if err != nil {
		return Outcome{}, err
	}
	// This takes the lock, and clears what a deleted session of this id left.
	w, err := t.store.Create(ctx, snapshot.State{ID: id}, snapshot.Snapshot{}, nil)
	if err != nil {
		return Outcome{}, err
	}
	defer w.Close()
	if err := project.MarkPulled(t.dir, id); err != nil {
		return Outcome{}, err
	}
	return outcomeOf(theirs, Received, snaps), t.repo.UpdateRef(ctx, repo.RefUpdate{Name: layout.Ref(id), New: tip.Commit, Reason: "pull"})
}

// bringHome grafts the remote's new snapshots onto the store's copy of their base.
func (t *transfer) bringHome(ctx context.Context, base meeting, theirs snapshot.Snapshot) (tip snapshot.Snapshot, snaps []snapshot.Snapshot, err error) {
	snaps, err = t.since(base.source, theirs)
	if err != nil || base.source.Commit == base.target.Commit {
		return theirs, snaps, t.unusable(theirs.Session.ID, err)
	}
	tip, err = t.copyOnto(ctx, base, snaps, nil)
	if err == nil && tip.Session.ID != theirs.Session.ID {
		err = t.unusable(theirs.Session.ID, errors.New("its id is masked"))
	}
	return tip, snaps, err
}

// advance needs the session's lock, and its live journal committed.
func (t *transfer) advance(ctx context.Context, ours snapshot.Branch, theirs snapshot.Snapshot) (Outcome, error) {
	id := ours.State.ID
	base, err := t.meet(theirs, ours.Tip)
	switch {
	case err != nil:
		return Outcome{}, err
	case !base.found():
		return Outcome{}, t.unrelated(id)
	case base.source.Commit == theirs.Commit:
		return outcomeOf(theirs, Unchanged, nil), nil
	}
	tip, snaps, err := t.bringHome(ctx, base, theirs)
	if err != nil {
		return Outcome{}, err
	}
	outcome := outcomeOf(theirs, Received, snaps)
	if base.target.Commit != ours.Tip.Commit {
		outcome.Status = Diverged
		if outcome.Fork, outcome.Continues, err = t.stepAside(ctx, ours, base.target); err != nil {
			return Outcome{}, err
		}
	}
	// A turn in the folder as it stands would take back the other machine's changes.
	if tip.Files.Tree != ours.Tip.Files.Tree {
		err = project.Unbind(t.dir, id)
	}
	if err = cmp.Or(err, project.MarkPulled(t.dir, id), disk.RemoveAll(t.dir.LiveJournal(id)), disk.RemoveAll(t.dir.SessionCache(id))); err != nil {
		return Outcome{}, err
	}
	return outcome, t.repo.UpdateRef(ctx, repo.RefUpdate{Name: layout.Ref(id), Old: ours.Tip.Commit, New: tip.Commit, Reason: "pull"})
}

// forkID names the fork of a line that had to step aside. It follows from the line's
// tip, so a pull that was cut off goes on with the same one.
func forkID(tip snapshot.Snapshot) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte("sessgit fork "+tip.ID)).String()
}

// stepAside keeps the local line as a fork. If that holds work since base, the fork
// also takes the session's place on this machine.
func (t *transfer) stepAside(ctx context.Context, ours snapshot.Branch, base snapshot.Snapshot) (id string, continues bool, err error) {
	own, err := t.since(base, ours.Tip)
	if err != nil {
		return "", false, err
	}
	id, continues = forkID(ours.Tip), t.holdsWork(base, own)
	_, err = fork.Create(ctx, t.store, fork.At(ours, ours.Tip), fork.Options{ID: id, ParentID: ours.State.ParentID, Kind: ours.State.Kind})
	if errors.Is(err, snapshot.ErrExists) {
		err = t.checkHolds(id, ours.Tip)
	}
	if err == nil && continues {
		err = t.handOver(ctx, ours.State, id)
	}
	return id, continues, err
}

// checkHolds makes sure that a session which merely has the fork's id is not taken for it.
func (t *transfer) checkHolds(id string, snap snapshot.Snapshot) error {
	tip, err := t.store.Tip(id)
	if err != nil {
		return err
	}
	if held, err := t.store.At(tip, snap.Number); err == nil && held.Commit == snap.Commit {
		return nil
	}
	return problem.New(snapshot.ErrExists, "session %s is in the way of a fork of %s: run sessgit snapshot, then try again", id, snapshot.ShortID(snap.Session.ID))
}

// handOver gives a fork what its source had on this machine: the agent that is at
// work in it, the sidecar and the folder.
func (t *transfer) handOver(ctx context.Context, from snapshot.State, to string) error {
	if err := recorder.HandOver(ctx, t.store, from, to); err != nil {
		return err
	}
	if err := disk.Rename(t.dir.Sidecar(from.ID), t.dir.Sidecar(to)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	place, ok := project.Of(t.dir, from.ID)
	if !ok {
		return nil
	}
	current := place.Current() == from.ID
	err := place.Bind(to)
	if err == nil && current {
		err = place.SetCurrent(to)
	}
	return cmp.Or(err, project.Unbind(t.dir, from.ID))
}
