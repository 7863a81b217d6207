package session_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// waitingContext tells when a call first waits on it, as for a lock.
type waitingContext struct {
	context.Context
	waits func()
}

func (c waitingContext) Done() <-chan struct{} {
	c.waits()
	return c.Context.Done()
}

func TestResumeSparesATurnThatCompletesWhileItWaits(t *testing.T) {
	ending, release := make(chan bool), make(chan bool)
	f := setup(t, session.WithPluginLimit(time.Minute), session.WithCreator(func(_ context.Context, info session.Info, _ snapshot.Kind, _ string) (string, error) {
		if info.Turns == 2 {
			close(ending)
			<-release
		}
		return "", nil
	}))
	s := f.chat()
	f.turn(s, "one")
	turn, ended := f.begin(s, "two"), make(chan error)
	go func() {
		_, err := turn.End(f.ctx, session.Outcome{Reply: "re two"})
		ended <- err
	}()
	<-ending
	_, err := s.Resume(waitingContext{f.ctx, sync.OnceFunc(func() {
		close(release)
		f.ok(<-ended)
	})}, session.ResumeOptions{})
	f.same(f.texts(s), "one", "re one", "two", "re two")
	f.fails(err, session.ErrTurnInFlight, "turn 2")
}

// together runs call in eight goroutines, none of which may fail.
func (f *fixture) together(call func() error) {
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if err := call(); err != nil {
				f.Error(err)
			}
		})
	}
	all.Wait()
}

func TestEndsThatRaceCountAsOne(t *testing.T) {
	var ends atomic.Int32
	f := setup(t, session.WithPluginLimit(time.Minute), session.WithHook(func(_ context.Context, e session.HookEvent) error {
		if e.Name == session.SessionEnd {
			ends.Add(1)
		}
		return nil
	}), session.WithPublisher(publishing(func() { time.Sleep(50 * time.Millisecond) })))
	s := f.chat()
	f.turn(s, "one")
	f.together(func() error { return s.End(f.ctx) })
	f.same(f.kinds(s), "meta", "start", "delta", "end")
	equal(f, ends.Load(), 1)
}

type publishing func()

func (p publishing) Publish(context.Context, string, session.Notice) error {
	p()
	return nil
}

func TestSavesThatRaceCountAsOne(t *testing.T) {
	f := setup(t)
	state := session.State{ID: "s", Messages: []journal.Message{{Role: journal.User, Text: "hi"}}}
	f.together(func() error { return f.store.Save(f.ctx, state) })
	s, err := f.store.Get(f.ctx, "s")
	f.ok(err)
	f.same(f.texts(s), "hi")
}

func TestARestoreWaitsForAnotherSessionsBackgroundCapture(t *testing.T) {
	f := setup(t, session.WithBackground())
	a, b := f.project(), f.project()
	empty := f.at(b, "@0")
	for range 8 {
		f.turn(a, "write", "a", "1")
		_, err := b.Restore(f.ctx, empty, session.RestoreOptions{Force: true})
		f.ok(err)
		f.ok(f.store.Flush(f.ctx))
		equal(f, f.home.Git(f.store.Dir(), "show", f.at(a, "").Commit.String()+":workspace/a"), "1")
	}
}

func TestResumeAsSparesATurnThatCompletesWhileItWaits(t *testing.T) {
	var armed atomic.Bool
	ending, release := make(chan bool), make(chan bool)
	// Settings are read with the workspace locked.
	f := setup(t, session.WithEnv(func(string) string {
		if armed.Swap(false) {
			close(ending)
			<-release
		}
		return ""
	}))
	s := f.project()
	f.turn(s, "one", "a", "1")
	turn, ended := f.begin(s, "two"), make(chan error)
	f.write("a", "2")
	armed.Store(true)
	go func() {
		_, err := turn.End(f.ctx, session.Outcome{})
		ended <- err
	}()
	<-ending
	_, _, err := s.ResumeAs(waitingContext{f.ctx, sync.OnceFunc(func() {
		close(release)
		f.ok(<-ended)
	})}, "new", session.ResumeOptions{})
	equal(f, f.read("a"), "2")
	f.fails(err, session.ErrTurnInFlight, "turn 2")
	f.same(f.ids(session.ListOptions{}), s.ID())
}
