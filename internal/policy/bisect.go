package policy

import (
	"github.com/sessgit/sessgit/internal/experiment"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// BisectPoints lists the snapshots to search: up to rev, from good or else the baseline.
func (r *Request) BisectPoints(rev, good string, steps bool) (*snapshot.Store, []snapshot.Snapshot, error) {
	snapshots, last, err := r.ResolveLatest(rev)
	if err != nil {
		return nil, nil, err
	}
	var first snapshot.Rev
	if good != "" {
		if first, err = snapshots.Resolve(good, last.Session); err != nil {
			return nil, nil, err
		}
		if point, err := history.ForkPoint(snapshots, first, last); err != nil {
			return nil, nil, err
		} else if point.Commit != first.Snapshot.Commit {
			return nil, nil, problem.New(session.ErrInvalid, "--good %s does not come before %s: name an earlier point", good, history.Rev(last.Snapshot))
		}
	}
	points, err := experiment.Points(snapshots, first.Snapshot, last.Snapshot, steps)
	if err == nil && len(points) == 0 {
		err = problem.New(session.ErrNotFound, "session %s recorded no files to run a command on: choose another from sessgit list", snapshot.ShortID(last.Session))
	}
	return snapshots, points, err
}
