package remote

import (
	"context"
	"errors"
	"io/fs"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/snapshot"
)

// arrive moves a session's branch to a remote's line, which has been checked.
func (t *transfer) arrive(ctx context.Context, theirs snapshot.Snapshot) (outcome Outcome, err error) {
	err = t.path.Receive(ctx, theirs.Session.ID, func(ours snapshot.Branch) (tip snapshot.Snapshot, err error) {
		if ours.Tip.Commit.IsZero() {
			tip, outcome, err = t.joinSources(ctx, theirs)
		} else {
			tip, outcome, err = t.join(ctx, ours, theirs)
		}
		return tip, err
	})
	if err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

// joinSources builds a new session on whatever the store has of those that it came from.
func (t *transfer) joinSources(ctx context.Context, theirs snapshot.Snapshot) (tip snapshot.Snapshot, outcome Outcome, err error) {
	sources, err := t.sources(theirs)
	if err != nil {
		return tip, outcome, t.unusable(theirs.Session.ID, err)
	}
	var tips []snapshot.Snapshot
	for _, source := range sources {
		if tip, err := t.store.Tip(source); err == nil { // Without its source, a session arrives whole.
			tips = append(tips, tip)
		}
	}
	base, err := t.findBaseAmong(theirs, tips)
	if err != nil {
		return tip, outcome, err
	}
	tip, snaps, err := t.graftIncoming(ctx, base, theirs)
	return tip, outcomeOf(theirs, Received, snaps), err
}

// graftIncoming grafts the remote's new snapshots onto the store's copy of their base.
func (t *transfer) graftIncoming(ctx context.Context, base commonBase, theirs snapshot.Snapshot) (tip snapshot.Snapshot, snaps []snapshot.Snapshot, err error) {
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

// join returns the tip of a session that both sides have, or zero if ours is not behind.
func (t *transfer) join(ctx context.Context, ours snapshot.Branch, theirs snapshot.Snapshot) (tip snapshot.Snapshot, outcome Outcome, err error) {
	base, err := t.findBase(theirs, ours.Tip)
	switch {
	case err != nil:
		return tip, outcome, err
	case !base.found():
		return tip, outcome, t.unrelated(ours.State.ID)
	case base.source.Commit == theirs.Commit:
		return tip, outcomeOf(theirs, Unchanged, nil), nil
	}
	tip, snaps, err := t.graftIncoming(ctx, base, theirs)
	if err != nil {
		return tip, outcome, err
	}
	outcome = outcomeOf(theirs, Received, snaps)
	if base.target.Commit != ours.Tip.Commit {
		outcome.Status = Diverged
		outcome.Fork, outcome.Continues, err = t.forkLocalLine(ctx, ours, base.target)
	}
	return tip, outcome, err
}

// forkID names the fork of a line that had to step aside. It follows from the line's
// tip, so a pull that was cut off goes on with the same one.
func forkID(tip snapshot.Snapshot) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte("sessgit fork "+tip.ID)).String()
}

// forkLocalLine keeps the local line as a fork. If that holds work since base, the fork
// also takes the session's place on this machine.
func (t *transfer) forkLocalLine(ctx context.Context, ours snapshot.Branch, base snapshot.Snapshot) (id string, continues bool, err error) {
	own, err := t.since(base, ours.Tip)
	if err != nil {
		return "", false, err
	}
	id, continues = forkID(ours.Tip), t.holdsWork(base, own)
	err = t.path.Fork(ctx, fork.At(ours, ours.Tip), fork.Options{ID: id, ParentID: ours.State.ParentID, Kind: ours.State.Kind})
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
	if err := t.local.HandOver(ctx, from, to); err != nil {
		return err
	}
	if err := disk.Rename(t.dir.Sidecar(from.ID), t.dir.Sidecar(to)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	place, err := project.Of(t.dir, from.ID)
	if !place.Exists() {
		return err
	}
	current, err := place.Current()
	if err != nil {
		return err
	}
	if err := place.Bind(to); err != nil {
		return err
	}
	if current == from.ID {
		if err := place.SetCurrent(to); err != nil {
			return err
		}
	}
	return project.Unbind(t.dir, from.ID)
}
