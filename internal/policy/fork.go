package policy

import (
	"cmp"

	"github.com/sessgit/sessgit/internal/experiment"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// Forked is a new fork. Its Session is nil if none was made; otherwise it is to be
// shown, also beside an error.
type Forked struct {
	Session *session.Session
	At      snapshot.Snapshot // where it was cut, unless that was through an input
	Next    *Continuation
	Unread  []string // as in [Outcome]
}

// Fork starts a session from a REV, and prepares its folder if it gets one.
func (r *Request) Fork(rev string, o session.ForkOptions, setup experiment.Setup, then Then) (Forked, error) {
	snapshots, cut, err := r.resolvePoint(rev)
	if err != nil {
		return Forked{}, err
	}
	if o.Through == "" {
		o.At = cut.Snapshot
	} else if !cut.Whole {
		return Forked{}, problem.New(ErrUsage, "%s and --through both name a point to fork at", rev)
	}
	source, err := r.Get(cut.Session)
	if err != nil {
		return Forked{}, err
	}
	h, err := r.planHandoff(source, then)
	if err != nil {
		return Forked{}, err
	}
	empty, _ := project.IsEmpty(o.Workspace) // Fork reports a folder that cannot be read.
	s, forkErr := source.Fork(r.ctx, o)
	if s == nil {
		return Forked{}, forkErr
	}
	forked := Forked{Session: s, At: o.At}
	forked.Unread, err = r.pointOutHeld(snapshots, s)
	if err := cmp.Or(forkErr, err); err != nil {
		return forked, err
	}
	if !empty {
		r.options.Note("The checkout's own files are saved: %s brings them back.", term.Quote("sessgit", "-C", s.Workspace(), "undo"))
	}
	if !setup.IsZero() {
		if err := setup.Prepare(r.ctx, s); err != nil {
			return forked, err
		}
	}
	// Writing a transcript takes as long as the session is, which a bare fork must not.
	if o.Workspace != "" || then.asked() {
		forked.Next, err = h.write(s)
	}
	return forked, err
}

// AimTrial has a trial start from a REV, or without one from the present, and has its
// forks keep their source's hooks.
func (r *Request) AimTrial(t *experiment.Trial, rev string) (err error) {
	if t.Source, t.At, err = r.trialStart(rev); err != nil {
		return err
	}
	h, err := r.planHandoff(t.Source, Then{})
	t.Forked = func(fork *session.Session) { h.keepHooks(fork) }
	return err
}

func (r *Request) trialStart(rev string) (s *session.Session, at snapshot.Snapshot, err error) {
	if rev == "" {
		return r.recordPresent()
	}
	_, found, err := r.resolvePoint(rev)
	if err != nil {
		return nil, at, err
	}
	if found.Snapshot.Files.IsZero() {
		return nil, at, problem.New(session.ErrNotFound, "%q recorded no files to try anything on: choose another from sessgit log", rev)
	}
	s, err = r.Get(found.Session)
	return s, found.Snapshot, err
}

func (r *Request) recordPresent() (s *session.Session, at snapshot.Snapshot, err error) {
	if s, err = r.currentOrNew(); err != nil {
		return nil, at, err
	}
	r.catchUp(s.ID(), recorder.Reading)
	var changed bool
	err = s.Record(r.ctx, func(tx *session.Tx) (err error) {
		at = tx.Writer().Branch().Tip
		changed, err = tx.Changed(r.ctx)
		return err
	})
	if err == nil && changed {
		at, err = s.Snapshot(r.ctx, session.SnapshotOptions{Description: "Before sessgit try"})
	}
	return s, at, err
}
