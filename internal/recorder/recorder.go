// Package recorder ties coding agents to the store. It mirrors an agent's own
// transcript into a session, from hooks ([Hook]) or afterwards ([Recorder.Import]),
// and writes a session back out for an agent to go on with ([Recorder.Continue]).
//
// The transcript says what happened; a hook only says when to look at the files.
// So any hook can stand in for those that were missed, and running one twice
// changes nothing. How far a transcript has been read is stored in the same
// commit as what was read.
//
// What an event records depends on the state that it meets: see state.go.
package recorder

import (
	"context"
	"errors"
	"fmt"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// Recorder records agents in one store.
type Recorder struct {
	Store *session.Store
	Env   agent.Env
	// Report, if set, hears of what is wrong in a transcript. All that is readable is kept.
	Report func(Problem)
}

// Problem is a fault at one line of a transcript.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) String() string { return fmt.Sprintf("%s: line %d: %s", p.Path, p.Line, p.Message) }

func (r *Recorder) report(p Problem) {
	if r.Report != nil {
		r.Report(p)
	}
}

func (r *Recorder) dir() layout.Store { return layout.Store(r.Store.Dir()) }

// ensureStore creates the store if it is missing.
func (r *Recorder) ensureStore() error {
	if _, err := r.Store.Snapshots(); !errors.Is(err, session.ErrNotFound) {
		return err
	}
	created, err := snapshot.Init(r.Store.Dir())
	if err != nil {
		return err
	}
	return created.Close()
}

// write changes a session without a look at its workspace, which may be gone.
func (r *Recorder) write(ctx context.Context, id string, change func(*snapshot.Writer) error) error {
	snapshots, err := r.Store.Snapshots()
	if err != nil {
		return err
	}
	w, err := snapshots.Lock(ctx, id, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := change(w); err != nil {
		return err
	}
	return w.Sync(ctx)
}
