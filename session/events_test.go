package session_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// trace lists what plug-ins saw, in order.
type trace struct {
	mu    sync.Mutex
	lines []string
}

func (t *trace) note(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, fmt.Sprintf(format, args...))
}

func (t *trace) Publish(_ context.Context, topic string, n session.Notice) error {
	t.note("%s %s %s", topic, n.ID, n.Title)
	return errors.New("nobody listens")
}

func TestLifecycleOrder(t *testing.T) {
	seen := new(trace)
	f := setup(t, session.WithPublisher(seen), session.WithPluginLimit(time.Minute),
		session.WithHook(func(_ context.Context, e session.HookEvent) error {
			seen.note("%s %s", e.Name, e.SessionID)
			return errors.New("a veto")
		}),
		session.WithCreator(func(_ context.Context, _ session.Info, kind snapshot.Kind, _ string) (string, error) {
			seen.note("%s snapshot", kind)
			return "", nil
		}),
		session.WithEvaluator(func(_ context.Context, id string) error {
			seen.note("evaluate %s", id)
			return errors.New("no score")
		}))
	s := f.create(session.Options{ID: "s", Title: "T"})
	_, err := s.CreateTask(f.ctx, "child", "")
	f.ok(err)
	f.info(s)
	_, err = s.Load(f.ctx)
	f.ok(err)
	f.ok(s.End(f.ctx))
	equal(f, f.at(s, "@0").Kind, snapshot.Start)
	f.ok(f.store.Close())
	f.same(seen.lines, "session.update s T", "session_start s", "start snapshot", "session_restore s",
		"session.update s T", "end snapshot", "session_end s", "evaluate s")
}

func TestTheBaselineHoldsWhatAStartHookWrote(t *testing.T) {
	var f *fixture
	f = setup(t, session.WithPluginLimit(time.Minute), session.WithHook(func(context.Context, session.HookEvent) error {
		f.write("from-hook", "x")
		return nil
	}))
	s := f.project()
	equal(f, f.home.Git(f.store.Dir(), "show", f.at(s, "@0").Commit.String()+":workspace/from-hook"), "x")
}

func TestASessionIsEvaluatedOnceAndItsDeletionPublished(t *testing.T) {
	seen, scores := new(trace), new(trace)
	f := setup(t, session.WithPublisher(seen), session.WithEvaluator(func(_ context.Context, id string) error {
		scores.note("%s", id)
		return nil
	}))
	s := f.create(session.Options{ID: "s"})
	f.turn(s, "one")
	for range 2 {
		_, err := s.Resume(f.ctx, session.ResumeOptions{})
		f.ok(err)
		f.ok(s.End(f.ctx))
	}
	f.ok(f.store.Delete(f.ctx, "s", session.DeleteOptions{}))
	f.fails(s.End(f.ctx), session.ErrNotFound, "no session")
	f.ok(f.store.Close())
	f.same(scores.lines, "s")
	equal(f, seen.lines[len(seen.lines)-1], "session.deleted s one")
}

type hangingPublisher struct{ until <-chan struct{} }

func (p hangingPublisher) Publish(context.Context, string, session.Notice) error {
	<-p.until
	return nil
}

func TestPluginsThatPanicOrHangFailNoTurn(t *testing.T) {
	never := t.Context().Done()
	f := setup(t, session.WithPluginLimit(10*time.Millisecond), session.WithPublisher(hangingPublisher{never}),
		session.WithHook(func(context.Context, session.HookEvent) error { panic("hook") }),
		session.WithHook(func(context.Context, session.HookEvent) error { <-never; return nil }),
		session.WithEvaluator(func(context.Context, string) error { panic("evaluator") }),
		session.WithCreator(func(context.Context, session.Info, snapshot.Kind, string) (string, error) { <-never; return "", nil }))
	s := f.chat()
	equal(f, f.turn(s, "one").Complete, false)
	f.ok(s.End(f.ctx))
	f.ok(f.store.Close())
	for _, text := range []string{"hook failed: it took longer", "panic: evaluator", "creator failed"} {
		equal(f, strings.Contains(f.log.String(), text), true)
	}
}

func TestSubscribersNeverBlockAndBelongToOneStore(t *testing.T) {
	f := setup(t)
	ctx, cancel := context.WithCancel(f.ctx)
	events, elsewhere := f.store.Subscribe(ctx), f.open().Subscribe(f.ctx)
	s := f.create(session.Options{ID: "s"})
	_, err := s.CreateTitleSession(f.ctx)
	f.ok(err)
	f.ok(s.Update(f.ctx, session.Update{Title: new("T")}))
	f.ok(f.store.Delete(f.ctx, "s", session.DeleteOptions{}))
	for _, want := range []string{"created s ", "created title-s Generate a title", "updated s T", "deleted s T"} {
		e := <-events
		equal(f, fmt.Sprint(e.Type, " ", e.Session.ID, " ", e.Session.Title), want)
	}
	s = f.chat()
	for range 70 {
		f.add(s, user("hi"))
	}
	cancel()
	count := 0
	for range events {
		count++
	}
	equal(f, count, 64)
	equal(f, len(elsewhere), 0)
}

func TestFollowMissesNothingFromOtherStores(t *testing.T) {
	f := setup(t)
	events, err := f.open().Follow(f.ctx)
	f.ok(err)
	// A long overlay makes the inbox renew itself on the way.
	s := f.create(session.Options{Overlay: strings.Repeat("x", 30<<10)})
	equal(f, (<-events).Type, session.Created)
	go func() {
		for range 100 {
			if _, err := s.Append(f.ctx, user("hi")); err != nil {
				t.Error(err)
			}
		}
	}()
	for i := range 100 {
		equal(f, (<-events).Session.MessageCount, i+1)
	}
}

func TestHooksAndNoticesCarryTheSessionsFacts(t *testing.T) {
	seen, created := new(trace), time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	f := setup(t, session.WithPluginLimit(time.Minute), session.WithHook(func(_ context.Context, e session.HookEvent) error {
		seen.note("%s %s %s %d %v", e.Name, e.SessionID, e.Title, e.MessageCount, e.CreatedAt.Equal(created))
		return nil
	}))
	s := f.create(session.Options{ID: "s", Title: "T", CreatedAt: created})
	f.turn(s, "one")
	_, err := s.Resume(f.ctx, session.ResumeOptions{})
	f.ok(err)
	f.ok(s.End(f.ctx))
	f.same(seen.lines, "session_start s T 0 true", "session_restore s T 2 true", "session_end s T 2 true")

	info := f.info(s)
	_, notice := session.Event{Type: session.Updated, Session: info}.Notice()
	equal(f, notice, session.Notice{ID: "s", Title: "T", UpdatedAt: info.UpdatedAt, MessageCount: 2})
}
