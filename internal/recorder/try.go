package recorder

import (
	"context"
	"errors"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// joinTry has a new conversation recorded in the turn that sessgit try holds for
// the agent, and not in a session of its own. It returns nil for an agent that no
// try has started in this folder.
func (r *Recorder) joinTry(ctx context.Context, j job) (*session.Session, error) {
	id := r.Env.Getenv("SESSGIT_SESSION")
	if id == "" || r.Env.Getenv("SESSGIT_TRY") == "" {
		return nil, nil
	}
	s, err := r.Store.Get(ctx, id)
	if errors.Is(err, session.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch _, err := s.Turn(ctx); {
	case err == nil || errors.Is(err, session.ErrNotFound):
		return nil, nil
	case !errors.Is(err, session.ErrTurnInFlight): // Only a held turn is in flight.
		return nil, err
	}
	if s.Workspace() != j.Root {
		return nil, nil
	}
	n := j.native()
	if err := n.bind(r.dir(), id); err != nil {
		return nil, err
	}
	return s, r.path().Change(ctx, id, func(w *snapshot.Writer) error {
		entries := []journal.Entry{{Type: journal.TypeMeta, Meta: &journal.Meta{Harness: &n.Agent}}}
		if w.Branch().State.Leaf != "" { // The agent has not seen the conversation so far.
			entries = append(entries, journal.Entry{Type: journal.TypeLeaf})
		}
		if _, err := w.Add(entries...); err != nil {
			return err
		}
		return follow(w, n, progress{})
	})
}
