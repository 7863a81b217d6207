package policy

import (
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Context is what a model would see next at a REV. Once a turn has ended, and in a
// fork, each tool call has a result.
func (r *Request) Context(rev string) (journal.Context, snapshot.State, error) {
	snapshots, found, err := r.Resolve(rev)
	if err != nil {
		return journal.Context{}, snapshot.State{}, err
	}
	built, state, err := r.contextAt(snapshots, found)
	if !state.Turn.Running() && (state.Turn.Number > 0 || state.Lineage != nil) {
		built = built.Paired()
	}
	return built, state, err
}

// contextAt builds the context at a snapshot or, for a whole session, as it stands.
func (r *Request) contextAt(snapshots *snapshot.Store, rev snapshot.Rev) (journal.Context, snapshot.State, error) {
	if !rev.Whole {
		path, err := snapshots.Path(rev.Snapshot)
		return journal.BuildContext(path), rev.Snapshot.Session, err
	}
	s, err := r.Get(rev.Session)
	if err != nil {
		return journal.Context{}, snapshot.State{}, err
	}
	built, err := s.Context(r.ctx)
	if err != nil {
		return built, snapshot.State{}, err
	}
	branch, err := snapshots.Load(rev.Session)
	if err != nil {
		return built, snapshot.State{}, err
	}
	info, err := s.Info(r.ctx)
	if !info.Running {
		branch.State.Turn.Status = info.Status // A turn whose process has died is over too.
	}
	return built, branch.State, err
}
