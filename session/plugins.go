package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/snapshot"
)

const (
	defaultPluginLimit = 2 * time.Second
	evaluatorLimit     = 2 * time.Minute
)

// HookName says which moment in a session's life a [Hook] is told of.
type HookName string

// The moments.
const (
	SessionStart   HookName = "session_start"   // created or forked, before its baseline; not for child sessions
	SessionRestore HookName = "session_restore" // loaded, resumed or restored
	SessionEnd     HookName = "session_end"     // ended, after its last snapshot
)

// HookEvent is what a [Hook] is told.
type HookEvent struct {
	Name         HookName
	SessionID    string
	Title        string
	CreatedAt    time.Time
	MessageCount int
}

// Hook is told of a session's start, restore and end. It cannot veto them: its
// error, panic or time-out is only logged. No lock is held while it runs.
type Hook func(ctx context.Context, event HookEvent) error

// Evaluator scores a session, once, after it first ends. It runs in the background
// for at most two minutes, and its error is only logged.
type Evaluator func(ctx context.Context, sessionID string) error

// Creator captures a session's state some other way than by its workspace's files,
// say as a virtual machine's snapshot. What it returns is kept as the snapshot's
// External. If it fails, the journal is still committed, but not as complete. It
// runs while the session is locked, so it may read the session but not write to it.
type Creator func(ctx context.Context, session Info, kind snapshot.Kind, description string) (string, error)

// callPlugin runs a plug-in so that no failure, panic or hang of its own reaches
// the caller. It reports whether the plug-in succeeded.
func (s *Store) callPlugin(name string, limit time.Duration, call func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v", p)
			}
			done <- err
		}()
		err = call(ctx)
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = fmt.Errorf("it took longer than %v", limit)
	}
	if err != nil {
		s.warn("%s failed: %v", name, err)
	}
	return err == nil
}

func (s *Session) runHooks(name HookName) {
	if len(s.store.hooks) == 0 {
		return
	}
	b, err := s.branch()
	if err != nil {
		s.store.warn("the %s hook cannot run: %v", name, err)
		return
	}
	s.store.awaitPublisher()
	event := HookEvent{Name: name, SessionID: s.id, Title: b.State.Title, CreatedAt: b.State.CreatedAt, MessageCount: b.State.MessageCount}
	for _, hook := range s.store.hooks {
		s.store.callPlugin("the "+string(name)+" hook", s.store.pluginLimit, func(ctx context.Context) error { return hook(ctx, event) })
	}
}

// evaluate claims the session's one evaluation, among all processes, and starts it.
func (s *Session) evaluate() {
	if s.store.evaluator == nil {
		return
	}
	dir := s.store.dir.Live(s.id)
	if err := disk.EnsureDir(dir); err != nil {
		s.store.warn("the evaluator cannot start: %v", err)
		return
	}
	claim, err := disk.OpenFile(filepath.Join(dir, "evaluated"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return
	} else if err != nil {
		s.store.warn("the evaluator cannot start: %v", err)
		return
	}
	_ = claim.Close() // Only its name counts.
	s.store.chores.Go(func() {
		s.store.callPlugin("the evaluator", evaluatorLimit, func(ctx context.Context) error { return s.store.evaluator(ctx, s.id) })
	})
}

// createExternal stages a snapshot through the store's creator.
func (tx *Tx) createExternal(facts snapshot.Facts) (snapshot.Snapshot, error) {
	store, info := tx.store, tx.store.infoOf(tx.state())
	kind, description, result := facts.Kind, facts.Description, make(chan string, 1)
	ok := store.callPlugin("the snapshot creator", store.pluginLimit, func(ctx context.Context) error {
		external, err := store.creator(ctx, info, kind, description)
		result <- external
		return err
	})
	if ok {
		facts.External = <-result
	}
	facts.Complete, tx.creatorFailed = facts.Complete && ok, !ok
	return tx.writer.Stage(facts, snapshot.Files{})
}
