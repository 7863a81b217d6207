package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// minForeignPrefix keeps a short word from matching a session of another project by chance.
const minForeignPrefix = 4

// sessionID is the id of the session that -s names, else of the workspace's
// current one. It is empty if there is neither.
func (in *invocation) sessionID() (string, error) {
	if name := in.flags.String("session"); name != "" {
		return in.findSession(name)
	}
	if _, err := in.store(); err != nil {
		return "", err
	}
	return in.currentID(), nil
}

// currentID is the id of the workspace's current session, or empty.
func (in *invocation) currentID() string {
	if place, ok := in.place(); ok {
		return place.Current()
	}
	return ""
}

// session is the session of [invocation.sessionID], or an error if there is none.
func (in *invocation) session() (*session.Session, error) {
	id, err := in.sessionID()
	if err != nil {
		return nil, err
	}
	if id == "" {
		if _, err := in.snapshots(); err != nil {
			return nil, err
		}
		return nil, problem.New(session.ErrNotFound, "this folder has no current session: name one from sessgit list with -s, or run sessgit start")
	}
	return in.get(id)
}

// get returns the session with exactly this id, such as that of a [snapshot.Rev].
func (in *invocation) get(id string) (*session.Session, error) {
	store, err := in.store()
	if err != nil {
		return nil, err
	}
	return store.Get(in.ctx, id)
}

// findSession returns the id that name is, or begins, in any of the user's stores.
func (in *invocation) findSession(name string) (id string, err error) {
	snapshots, err := in.snapshots()
	if err == nil {
		id, err = snapshots.Find(name)
	} else if errors.Is(err, session.ErrNotFound) {
		err = problem.New(session.ErrNotFound, "no session %q: %v", name, err)
	}
	if !errors.Is(err, session.ErrNotFound) {
		return id, err
	}
	return in.findElsewhere(name, err)
}

// findElsewhere looks for a session in the other projects' stores, and moves the
// invocation to the one that has it. Otherwise it returns missing.
func (in *invocation) findElsewhere(name string, missing error) (string, error) {
	if in.flags.String("store") != "" {
		return "", missing
	}
	type match struct{ store, id string }
	var matches []match
	for _, dir := range project.Stores() {
		for _, id := range sessionsIn(dir) {
			if id == name || len(name) >= minForeignPrefix && strings.HasPrefix(id, name) {
				matches = append(matches, match{dir, id})
			}
		}
	}
	if slices.ContainsFunc(matches, func(m match) bool { return m.id == name }) {
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.id != name })
	}
	switch {
	case len(matches) == 0:
		return "", missing
	case len(matches) > 1:
		return "", problem.New(session.ErrInvalid, "%q fits %d sessions of other projects: give more of the id, or go to its folder with -C", name, len(matches))
	}
	store, err := in.openStore(matches[0].store)
	if err == nil {
		in.knownStore = store
	}
	return matches[0].id, err
}

// sessionsIn lists a store's sessions. One that cannot be read must not hide the others'.
func sessionsIn(dir string) []string {
	snapshots, err := snapshot.Open(dir)
	if err != nil {
		return nil
	}
	defer snapshots.Close()
	ids, _ := snapshots.Sessions()
	return ids
}

// resolve finds a REV; "" is the tip of the chosen session. It also returns the
// history that holds it.
func (in *invocation) resolve(rev string) (*snapshot.Store, snapshot.Rev, error) {
	snapshots, found, err := in.resolveAnywhere(rev)
	// "restore a" and "restore 2" must not go by a session whose random id begins so.
	byChance := err == nil && found.Whole && rev != found.Session && len(rev) < minForeignPrefix
	if !byChance && !errors.Is(err, session.ErrNotFound) {
		return snapshots, found, err
	}
	if _, statErr := os.Lstat(rev); statErr == nil {
		err = problem.New(session.ErrNotFound, "%q is a path, not a REV: name a turn such as @1, and see %s --help for where a path goes", rev, in.name)
	} else if rev != "" && len(rev) < minForeignPrefix && strings.Trim(rev, "0123456789") == "" {
		err = problem.New(session.ErrNotFound, "%s is not a REV: write @%[1]s for that turn, or more of a session's id", rev)
	}
	return snapshots, found, err
}

func (in *invocation) resolveAnywhere(rev string) (*snapshot.Store, snapshot.Rev, error) {
	snapshots, found, err := in.resolveHere(rev)
	name := rev
	if at := strings.LastIndexByte(rev, '@'); at >= 0 && strings.Trim(rev[at+1:], "0123456789.^") == "" {
		name = rev[:at]
	}
	if !errors.Is(err, session.ErrNotFound) || name == "" || in.flags.String("session") != "" {
		return snapshots, found, err
	}
	if snapshots != nil {
		if _, findErr := snapshots.Find(name); findErr == nil {
			return nil, found, err // The session is here, and lacks the turn.
		}
	}
	if _, err := in.findElsewhere(name, err); err != nil {
		return nil, found, err
	}
	return in.resolveHere(rev)
}

func (in *invocation) resolveHere(rev string) (*snapshot.Store, snapshot.Rev, error) {
	current, err := in.sessionID()
	if err != nil {
		return nil, snapshot.Rev{}, err
	}
	snapshots, err := in.snapshots()
	if err != nil {
		return nil, snapshot.Rev{}, err
	}
	found, err := snapshots.Resolve(rev, current)
	return snapshots, found, err
}

// resolvePoint is resolve for a command that goes on from a REV: where only a
// session is named, the snapshot is its resume point.
func (in *invocation) resolvePoint(rev string) (*snapshot.Store, snapshot.Rev, error) {
	snapshots, found, err := in.resolve(rev)
	if err != nil || !found.Whole {
		return snapshots, found, err
	}
	branch, err := snapshots.Load(found.Session)
	if err == nil {
		found.Snapshot, err = snapshots.ResumePoint(branch)
	}
	return snapshots, found, err
}

// elsewhere is the error for changing a session's files from a folder that is not its own.
func elsewhere(s *session.Session) error {
	id := snapshot.ShortID(s.ID())
	return &session.ConflictError{Message: fmt.Sprintf("session %s belongs to another folder: add %s to work there, or bring it here with %s",
		id, term.Quote("-C", s.Workspace()), term.Quote("sessgit", "resume", id, "--to", "."))}
}
