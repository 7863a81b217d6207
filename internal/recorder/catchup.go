package recorder

import (
	"context"
	"os"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/registry"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// quietAfter is how long after a reply that does not say so a turn counts as over.
const quietAfter = time.Minute

// Purpose says what a command will do to the session that it catches up on.
type Purpose int

// The purposes of [Recorder.CatchUp].
const (
	Reading  Purpose = iota // a turn that may still be running is left to run
	Stopping                // the command ends any turn
	Resuming                // as Stopping, but the files may have been lost since the turn
)

// CatchUp records what a session's agent has written since its last hook, and
// ends a turn that the transcript shows to be over. Most agents fire no hook when
// the user interrupts them. It reads only new bytes.
func (r *Recorder) CatchUp(ctx context.Context, s *session.Session, purpose Purpose) error {
	from, err := sourceOf(r.dir(), s.ID())
	if err != nil {
		return err
	}
	adapter, err := registry.ByName(from.Agent)
	if err != nil {
		return nil // No agent that this release knows records the session here.
	}
	lock, err := from.lock(ctx, r.dir())
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := r.recordQueued(ctx, adapter, from.key()); err != nil {
		return err
	}
	j := job{Event: agent.Event{Kind: agent.Other, NativeID: from.ID, Transcript: from.Path}, adapter: adapter}
	catchUp := func(w *snapshot.Writer, tx *session.Tx) error {
		v, err := r.newVisit(ctx, w, tx, j)
		if err != nil {
			return err
		}
		defer v.close()
		return v.catchUp(purpose)
	}
	if gone, err := project.Gone(s.Workspace()); err != nil {
		return err
	} else if gone {
		return r.path().Change(ctx, s.ID(), func(w *snapshot.Writer) error { return catchUp(w, nil) })
	}
	return s.Record(ctx, func(tx *session.Tx) error { return catchUp(tx.Writer(), tx) })
}

func (v *visit) catchUp(purpose Purpose) error {
	if v.t == nil || v.state == away {
		return nil
	}
	if err := v.previewUnread(); err != nil {
		return err
	}
	if !v.state.inTurn() && !v.unread.news {
		return nil
	}
	if err := v.read(); err != nil {
		return err
	}
	d := details{upTo: v.cut(), status: journal.Interrupted}
	if !v.turnIsOver(purpose) {
		return v.on(transcriptRead, d)
	}
	// A resume goes back to a completed turn's files, so those must not be a wreck found later.
	if purpose != Resuming || v.status != journal.Completed {
		d.files = fromWorkspace
	}
	return v.on(turnEndRead, d)
}

// turnIsOver reports whether the transcript shows that its latest turn has ended.
func (v *visit) turnIsOver(purpose Purpose) bool {
	switch {
	case v.status == journal.Incomplete:
		return false
	case v.status != journal.Completed || v.progress.Final || purpose != Reading:
		return true
	}
	return quiet(v.t)
}

// quiet reports whether the agent has long stopped writing.
func quiet(t *agent.Transcript) bool {
	info, err := os.Stat(t.Path)
	return err == nil && time.Since(info.ModTime()) > quietAfter
}
