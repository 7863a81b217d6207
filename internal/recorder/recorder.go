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
	"fmt"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/session"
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

// path writes sessions without a look at their workspaces, which may be gone.
func (r *Recorder) path() writepath.Path { return writepath.Of(r.Store) }
