package frontstest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

type library struct {
	world
	store *session.Store
}

func (w world) library() library {
	store, err := session.OpenProject(w.dir, session.WithLogger(slog.New(slog.DiscardHandler)),
		session.WithWatchStarter(func(root string) { w.launch("watch", "-C", root) }))
	w.ok(err)
	w.Cleanup(func() { w.ok(store.Close()) })
	return library{w, store}
}

func (l library) get(id string) *session.Session {
	l.Helper()
	s, err := l.store.Get(l.Context(), id)
	l.ok(err)
	return s
}

func (l library) create() string {
	s, err := l.store.Create(l.Context(), session.Options{Workspace: l.dir})
	l.ok(err)
	return s.ID()
}

func (l library) turn(id, script string) error {
	s := l.get(id)
	if s.Workspace() != l.dir {
		if err := s.Attach(l.Context(), l.dir); err != nil {
			return err
		}
	}
	done, err := s.Go(l.Context(), session.Input{Prompt: script}, func(context.Context, *session.Turn) session.Outcome {
		reply, err := shell(l.dir, script)
		return session.Outcome{Reply: reply, Err: err}
	})
	if err == nil {
		next(l.world, done)
	}
	return err
}

func (l library) remove(id string) error {
	return l.store.Delete(l.Context(), id, session.DeleteOptions{UnlessRunning: true})
}

func (l library) list() (ids []string) {
	infos, err := l.store.List(l.Context(), session.ListOptions{})
	l.ok(err)
	for _, info := range infos {
		ids = append(ids, info.ID)
	}
	return ids
}

func (l library) talk(id string) (talk []exchange) {
	sent, err := l.get(id).AgentContext(l.Context(), "")
	l.ok(err)
	for _, m := range sent.Messages {
		if m.Role == journal.User {
			talk = append(talk, exchange{prompt: m.Text})
		} else {
			talk[len(talk)-1].reply += strings.TrimSpace(m.Text)
		}
	}
	return talk
}

func (l library) turns(id string) (turns []turn) {
	s := l.get(id)
	info, err := s.Info(l.Context())
	l.ok(err)
	for n := 1; n <= info.Turns; n++ {
		snap, err := s.Resolve(l.Context(), fmt.Sprint("@", n))
		l.ok(err)
		changes, err := s.Changes(l.Context(), snap)
		l.ok(err)
		var files []file
		for _, c := range changes {
			files = append(files, file{c.Path, c.Status, c.Unrecorded, c.Added, c.Deleted})
		}
		turns = append(turns, turn{snap.Turn(), string(snap.Session.Turn.Status), describe(files)})
	}
	return turns
}

// follow returns a function that waits for the next event.
func (l library) follow() func() session.Event {
	events, err := l.store.Follow(l.Context())
	l.ok(err)
	return func() session.Event { return next(l.world, events) }
}
