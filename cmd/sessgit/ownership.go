package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// activeWithin is how long after its last turn a session still counts as at work in a folder.
const activeWithin = 30 * time.Minute

// sessionToChange is [invocation.session] for a command that changes files. The
// session must be this folder's and, unless -s names it, the only one at work here.
func (in *invocation) sessionToChange() (*session.Session, error) {
	s, err := in.session()
	if err == nil {
		err = in.checkChange(s, "")
	}
	return s, err
}

// checkChange makes the checks of sessionToChange on a session that was found
// through rev. Only a rev that leans on the current session can mean the wrong one.
func (in *invocation) checkChange(s *session.Session, rev string) error {
	if err := in.checkOwnFolder(s); err != nil || rev != "" && rev[0] != '@' {
		return err
	}
	return in.checkAlone(s)
}

// checkOwnFolder refuses a session whose workspace is not the one that the user stands in.
func (in *invocation) checkOwnFolder(s *session.Session) error {
	root, err := in.root()
	if own := s.Workspace(); err == nil && own != "" && own != root {
		return elsewhere(s)
	}
	return err
}

// checkAlone asks for -s if the current session is only one of several at work here.
func (in *invocation) checkAlone(current *session.Session) error {
	if in.flags.String("session") != "" {
		return nil
	}
	others := in.othersActive(current.ID(), time.Now().Add(-activeWithin))
	if len(others) == 0 {
		return nil
	}
	info, err := current.Info(in.ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range append([]session.Info{info}, others...) {
		names = append(names, fmt.Sprintf("%s (%s)", snapshot.ShortID(s.ID), term.Line(titleOf(s), 40)))
	}
	return &failure{code: "several_sessions", status: exitProtected,
		cause: fmt.Errorf("%d sessions are active here, %s: name one with -s", len(names), strings.Join(names, ", "))}
}

// othersActive returns the sessions that have a turn running here, or took one since
// a time and after the user last chose current, by starting or restoring it. One
// whose agent has left it does not count.
func (in *invocation) othersActive(current string, since time.Time) []session.Info {
	place, ok := in.place()
	if !ok {
		return nil
	}
	var recent []string
	for _, c := range place.CapturesSince(since) {
		switch {
		case c.Session == current && (c.Kind == snapshot.Start || c.Kind == snapshot.Restore):
			recent = nil
		case c.Kind == snapshot.Delta && c.At.After(since):
			recent = append(recent, c.Session)
		}
	}
	var active []session.Info
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(recent, place.Turns())))) {
		s, err := in.get(id)
		if id == current || err != nil || s.Workspace() != place.Root || recorder.Closed(place.Store, id) && !slices.Contains(place.Turns(), id) {
			continue
		}
		if info, err := s.Info(in.ctx); err == nil && info.ParentID == "" && !info.Stopped && (info.Running || slices.Contains(recent, id)) {
			active = append(active, info)
		}
	}
	return active
}

// mayAdopt returns the folder that the user stands in, if a session without a
// workspace may move into it: it records in the same store, or is empty.
func (in *invocation) mayAdopt(s *session.Session) (string, error) {
	root, err := in.root()
	if err != nil {
		return "", err
	}
	store, err := in.store()
	if err != nil {
		return "", err
	}
	empty, _ := project.IsEmpty(root) // A folder that cannot be read is not empty.
	if _, known := in.place(); known || empty {
		return root, nil
	}
	if own, err := project.StoreFor(root); err == nil && own == store.Dir() {
		return root, nil
	}
	id := snapshot.ShortID(s.ID())
	return "", &session.ConflictError{Message: fmt.Sprintf("session %s is another project's, and this folder is not empty: give it a folder with %s",
		id, term.Quote("sessgit", "resume", id, "--to", "DIR"))}
}

// adopt gives a session that has no workspace, such as a fork, this folder. No
// file changes. A child session records none, and stays as it is.
func (in *invocation) adopt(s *session.Session) error {
	if s.Workspace() != "" {
		return nil
	}
	if info, err := s.Info(in.ctx); err != nil || info.ParentID != "" {
		return err
	}
	if in.awaited(s.ID()) {
		return notResumed(s.ID())
	}
	root, err := in.mayAdopt(s)
	if err != nil {
		return err
	}
	return s.Attach(in.ctx, root)
}

// sessionToRecord is the session for a new turn or snapshot. Without -s, and with
// no current session that takes turns, it starts one.
func (in *invocation) sessionToRecord() (*session.Session, error) {
	id, err := in.sessionID()
	if err != nil {
		return nil, err
	}
	if id != "" {
		s, err := in.get(id)
		if err != nil {
			return nil, err
		}
		if info, err := s.Info(in.ctx); err != nil {
			return nil, err
		} else if !info.Stopped && !in.awaited(id) || in.flags.String("session") != "" {
			return s, nil
		}
	}
	s, err := in.create(session.Options{})
	if err == nil {
		in.notef("Started session %s.", snapshot.ShortID(s.ID()))
	}
	return s, err
}
