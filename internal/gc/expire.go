package gc

import (
	"context"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/rewrite"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Expiry is a plan to drop old sessions, or only their files.
type Expiry struct {
	// Sessions are those that go, oldest first.
	Sessions []snapshot.State
	// Running are old enough, but stay because a turn of theirs has not ended.
	Running []snapshot.State

	store    *snapshot.Store
	before   time.Time
	keepChat bool
}

// PlanExpiry finds the sessions that have not changed since before. A session and
// its child sessions stay or go together. With keepChat only their files go, as
// far as no other session shares them.
func PlanExpiry(ctx context.Context, store *snapshot.Store, before time.Time, keepChat bool) (*Expiry, error) {
	states, err := loadStates(store)
	if err != nil {
		return nil, err
	}
	e := &Expiry{store: store, before: before, keepChat: keepChat}
	inUse := map[string]bool{}
	for _, s := range states {
		old, runs := s.UpdatedAt.Before(before), running(store, s)
		if old && runs {
			e.Running = append(e.Running, s)
		}
		if !old || runs {
			inUse[eldest(states, s)] = true
		}
	}
	for _, s := range states {
		if !inUse[eldest(states, s)] {
			e.Sessions = append(e.Sessions, s)
		}
	}
	byAge := func(a, b snapshot.State) int { return a.UpdatedAt.Compare(b.UpdatedAt) }
	slices.SortFunc(e.Sessions, byAge)
	slices.SortFunc(e.Running, byAge)
	if keepChat {
		err = e.keepThoseWithFiles(ctx)
	}
	return e, err
}

func loadStates(store *snapshot.Store) (map[string]snapshot.State, error) {
	ids, err := store.Sessions()
	if err != nil {
		return nil, err
	}
	states := map[string]snapshot.State{}
	for _, id := range ids {
		b, err := store.Load(id)
		if err != nil {
			return nil, err
		}
		states[id] = b.State
	}
	return states, nil
}

func running(store *snapshot.Store, s snapshot.State) bool {
	return s.Turn.Running() && (s.Turn.Detached || disk.Held(dirOf(store).TurnLock(s.Birth)))
}

// eldest follows a child session up to the top. The bound ends a forged cycle.
func eldest(states map[string]snapshot.State, s snapshot.State) string {
	for range states {
		parent, ok := states[s.ParentID]
		if !ok {
			break
		}
		s = parent
	}
	return s.ID
}

// refs parts the store's refs into those that expire and those that stay.
func (e *Expiry) refs() (going, staying []ref, err error) {
	births := map[string]bool{}
	for _, s := range e.Sessions {
		births[s.Birth] = true
	}
	all, err := snapshotRefs(e.store)
	for _, r := range all {
		if _, isSession := r.session(); (isSession || r.mirrors()) && births[r.tip.Session.Birth] {
			going = append(going, r)
		} else {
			staying = append(staying, r)
		}
	}
	return going, staying, err
}

// sharedCommits returns all that the refs reach.
func sharedCommits(ctx context.Context, store *snapshot.Store, refs []ref) (map[repo.ID]bool, error) {
	shared := map[repo.ID]bool{}
	for snap, err := range eachSnapshot(ctx, store, refs) {
		if err != nil {
			return nil, err
		}
		shared[snap.Commit] = true
	}
	return shared, nil
}

// keepThoseWithFiles leaves out of the plan the sessions that have no files to lose.
func (e *Expiry) keepThoseWithFiles(ctx context.Context) error {
	going, staying, err := e.refs()
	if err != nil || len(going) == 0 {
		return err
	}
	shared, err := sharedCommits(ctx, e.store, staying)
	if err != nil {
		return err
	}
	loses := map[string]bool{}
	for _, r := range going {
		for snap, err := range e.store.History(r.tip) {
			if err != nil {
				return err
			}
			if shared[snap.Commit] {
				break
			}
			if !snap.Files.IsZero() {
				loses[r.tip.Session.Birth] = true
				break
			}
		}
	}
	e.Sessions = slices.DeleteFunc(e.Sessions, func(s snapshot.State) bool { return !loses[s.Birth] })
	return nil
}

// Apply carries the plan out. A session that was used since the plan was made
// stays, and is taken off e.Sessions.
func (e *Expiry) Apply(ctx context.Context, path writepath.Path) error {
	if len(e.Sessions) == 0 && !unfinished(e.store) {
		return nil // A scheduled run must not cost the caches each time.
	}
	return alone(ctx, e.store, path, func() error {
		if err := e.narrow(ctx); err != nil {
			return err
		}
		going, staying, err := e.refs()
		if err != nil || len(going) == 0 {
			return err
		}
		b := e.store.Repo().NewBatch()
		defer b.Discard()
		if e.keepChat {
			return e.dropFiles(ctx, b, going, staying)
		}
		return moveRefs(ctx, b, going, "expire", e.dropUntracked)
	})
}

func (e *Expiry) narrow(ctx context.Context) error {
	now, err := PlanExpiry(ctx, e.store, e.before, false)
	if err != nil {
		return err
	}
	still := map[string]bool{}
	for _, s := range now.Sessions {
		still[s.Birth] = true
	}
	e.Sessions = slices.DeleteFunc(e.Sessions, func(s snapshot.State) bool { return !still[s.Birth] })
	return nil
}

// dropUntracked clears what a session keeps beside its branch. That goes before
// the branch, by which a second run would have to find it.
func (e *Expiry) dropUntracked(r ref) (repo.ID, error) {
	id, isSession := r.session()
	if !isSession {
		return repo.ID{}, nil
	}
	dir := dirOf(e.store)
	for _, path := range []string{dir.Sidecar(id), dir.Live(id), dir.TurnLock(r.tip.Session.Birth)} {
		if err := disk.RemoveAll(path); err != nil {
			return repo.ID{}, err
		}
	}
	return repo.ID{}, nil
}

func (e *Expiry) dropFiles(ctx context.Context, b *repo.Batch, going, staying []ref) error {
	shared, err := sharedCommits(ctx, e.store, staying)
	if err != nil {
		return err
	}
	w := rewrite.New(e.store, b, rewrite.Rules{Files: func(snapshot.Files) (snapshot.Files, error) { return snapshot.Files{}, nil }})
	for commit := range shared {
		w.Assume(commit, commit)
	}
	return moveRefs(ctx, b, going, "drop files", func(r ref) (repo.ID, error) {
		if r.mirrors() {
			return repo.ID{}, nil
		}
		return w.History(ctx, r.tip.Commit)
	})
}
