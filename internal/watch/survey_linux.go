package watch

import (
	"cmp"
	"context"
	"runtime/debug"
	"time"

	"github.com/sessgit/sessgit/internal/workspace"
)

const (
	// defaultQuiet is how long no capture must have come before a rescan.
	defaultQuiet = 5 * time.Second
	// restShare keeps rescans to about a hundredth of one core.
	restShare = 100
)

// keepSurveying checks the stat cache against the disk: at the start, to learn
// what changed while nobody watched, and whenever captures pause, since some writes
// raise no event.
func (s *server) keepSurveying(ctx context.Context) error {
	took := s.survey(ctx)
	if ctx.Err() != nil {
		return errDone
	}
	s.locked(func(*tracker) { s.started = true })
	if s.Started != nil {
		if err := s.Started(s.status()); err != nil {
			return err
		}
	}
	quiet := cmp.Or(s.quiet, defaultQuiet)
	for pause := max(quiet, restShare*took); sleep(ctx, pause); {
		debug.FreeOSMemory()
		if pause = quiet - s.idleFor(); pause <= 0 {
			pause = max(quiet, restShare*s.survey(ctx))
		}
	}
	return errDone
}

// survey returns how long it took.
func (s *server) survey(ctx context.Context) time.Duration {
	start := time.Now()
	saved, ok := (&workspace.Workspace{Root: s.Root, CacheDir: s.Store.WorkspaceCache(s.ID)}).Survey()
	var mark workspace.Mark
	s.locked(func(t *tracker) {
		if ok = ok && t.failure == nil; !ok {
			t.state = 0
		} else if t.state != saved.State {
			mark = t.restartFrom(saved.Coverage)
		}
	})
	if !ok {
		return time.Since(start)
	}
	stale, err := saved.Stale(ctx)
	s.locked(func(t *tracker) {
		for _, path := range stale {
			t.touch(path)
		}
		if err != nil {
			t.lose("")
		}
		if t.since == mark && t.failure == nil { // No capture has been followed meanwhile.
			t.state = saved.State
		}
	})
	return time.Since(start)
}

// restartFrom watches the folders of a cache that the tracker was not told of, and starts
// the ledger afresh. What changed before is for a survey to find.
func (t *tracker) restartFrom(c workspace.Coverage) workspace.Mark {
	t.cover(c)
	t.forgetUpTo(0, t.mark())
	return t.since
}
