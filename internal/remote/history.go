package remote

import (
	"context"
	"errors"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// commonBase is the newest snapshot that two histories share, as each holds it. Both
// are zero if they share none.
type commonBase struct{ source, target snapshot.Snapshot }

func (m commonBase) found() bool { return !m.source.Commit.IsZero() }

// findBase walks two histories back to where they join.
func (t *transfer) findBase(source, target snapshot.Snapshot) (commonBase, error) {
	for source.ID != target.ID || source.Number != target.Number {
		newer := &source
		if target.Number > source.Number {
			newer = &target
		}
		if newer.Parent.IsZero() {
			return commonBase{}, nil
		}
		var err error
		if *newer, err = t.store.Read(newer.Parent); err != nil {
			return commonBase{}, err
		}
	}
	return commonBase{source, target}, nil
}

// findBaseAmong returns the newest base that source shares with any of the tips, short of source itself.
func (t *transfer) findBaseAmong(source snapshot.Snapshot, tips []snapshot.Snapshot) (best commonBase, err error) {
	for _, tip := range tips {
		m, err := t.findBase(source, tip)
		if err != nil {
			return commonBase{}, err
		}
		if m.found() && m.source.Commit != source.Commit && (!best.found() || m.source.Number > best.source.Number) {
			best = m
		}
	}
	return best, nil
}

// since lists the snapshots after base up to tip, oldest first. A zero base gives all.
func (t *transfer) since(base, tip snapshot.Snapshot) ([]snapshot.Snapshot, error) {
	var snaps []snapshot.Snapshot
	for snap, err := range t.store.History(tip) {
		if err != nil {
			return nil, err
		}
		if n := len(snaps); n > 0 && snaps[n-1].Number != snap.Number+1 || snap.Parent.IsZero() && snap.Number != 0 {
			return nil, problem.New(repo.ErrDamaged, "the snapshots around %s are not numbered in order", snap.Commit.Short())
		}
		if snap.Commit == base.Commit {
			break
		}
		snaps = append(snaps, snap)
	}
	slices.Reverse(snaps)
	return snaps, nil
}

// sources lists the sessions that a fork's history runs through.
func (t *transfer) sources(snap snapshot.Snapshot) ([]string, error) {
	var ids []string
	for snap.Session.Lineage != nil && snap.Session.Lineage.Number < snap.Number {
		origin := snap.Session.Lineage.Origin
		var err error
		if snap, err = t.store.At(snap, origin.Number); errors.Is(err, snapshot.ErrNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		ids = append(ids, origin.Session, snap.Session.ID)
	}
	return slices.Compact(ids), nil
}

// holdsWork reports whether any of the snapshots after base is a turn's or the user's
// doing, and not just a trace of an agent's being set up, opened or closed.
func (t *transfer) holdsWork(base snapshot.Snapshot, snaps []snapshot.Snapshot) bool {
	for _, snap := range snaps {
		if snap.Kind == snapshot.Delta || snap.Kind == snapshot.Step || snap.Kind == snapshot.Manual ||
			snap.Restored != nil && snap.Restored.Op != "resume" {
			return true
		}
		if snap.Kind == snapshot.Edit {
			for change, err := range workspace.Diff(t.repo, workspace.Files(base.Files), workspace.Files(snap.Files)) {
				if err != nil || !ConfiguresAgent(change.Path) {
					return true
				}
			}
		}
		base = snap
	}
	return false
}

func turnsIn(snaps []snapshot.Snapshot) (turns int) {
	for _, snap := range snaps {
		if snap.Kind == snapshot.Delta {
			turns++
		}
	}
	return turns
}

// readFetched reads the tip of a remote's branch.
func (t *transfer) readFetched(id string, commit repo.ID) (snapshot.Snapshot, error) {
	tip, err := t.store.Read(commit)
	if errors.Is(err, snapshot.ErrNotFound) {
		err = errors.New("its branch holds no snapshot")
	} else if err == nil && tip.Session.ID != id {
		err = errors.New("its branch holds another session")
	}
	return tip, t.unusable(id, err)
}

// check reads a whole history, and fails unless all of it is sound.
func (t *transfer) check(ctx context.Context, id string, tip repo.ID) error {
	known := len(t.checker.Problems())
	affected, err := t.checker.History(ctx, id, tip)
	if err != nil || len(affected.Snapshots) == 0 {
		return err
	}
	problems := t.checker.Problems()
	return problem.New(repo.ErrDamaged, "%s", problems[min(known, len(problems)-1)].Message)
}

// unusable says what is wrong with the remote's side of a session. It keeps nil.
func (t *transfer) unusable(id string, err error) error {
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, snapshot.ErrVersion):
		return problem.New(snapshot.ErrVersion, "session %s on %s: %w", snapshot.ShortID(id), t.remote, err)
	}
	return problem.New(repo.ErrDamaged, "session %s on %s is damaged, and was left there (%w): run sessgit verify where it was pushed from", snapshot.ShortID(id), t.remote, err)
}

func (t *transfer) unrelated(id string) error {
	return problem.New(ErrUnrelated, "%s has another session with the id %q, which shares no history with the one here: copy yours with sessgit fork, then delete it", t.remote, id)
}

// ErrUnrelated is returned where two sessions that began apart have one id.
var ErrUnrelated = errors.New("two sessions have one id")

// withChildren adds all descendants to ids.
func withChildren(ids []string, children map[string][]string) []string {
	var all []string
	seen := map[string]bool{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id], all, queue = true, append(all, id), append(queue, children[id]...)
		}
	}
	return all
}
