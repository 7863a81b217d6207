package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// minForeignPrefix keeps a short word from matching a session of another project by chance.
const minForeignPrefix = 4

// SessionID is the id of the session that -s names, else of the workspace's
// current one. It is empty if there is neither.
func (r *Request) SessionID() (string, error) {
	if name := r.options.Session; name != "" {
		return r.FindSession(name)
	}
	return r.CurrentID()
}

// CurrentID is the id of the workspace's current session, or empty.
func (r *Request) CurrentID() (string, error) {
	place, err := r.Place()
	if err != nil {
		return "", err
	}
	id, err := place.Current()
	if id == "" || err != nil {
		return "", err
	}
	// A deletion that was cut off leaves the session's binding behind.
	if _, err := r.Get(id); errors.Is(err, session.ErrNotFound) {
		return "", nil
	}
	return id, nil
}

// Session is the session of [Request.SessionID], or an error if there is none.
func (r *Request) Session() (*session.Session, error) {
	id, err := r.SessionID()
	if err != nil {
		return nil, err
	}
	if id == "" {
		if _, err := r.Snapshots(); err != nil {
			return nil, err
		}
		return nil, r.noCurrent(problem.New(session.ErrNotFound, "this folder has no current session: name one from sessgit list with -s, or run sessgit start"))
	}
	return r.Get(id)
}

// noCurrent says where the folder's last session went, if it went on elsewhere.
func (r *Request) noCurrent(otherwise error) error {
	place, err := r.Place()
	if err != nil {
		return err
	}
	now, err := place.Departed()
	if err != nil {
		return err
	}
	if now.Exists() {
		return problem.New(session.ErrNotFound, "this folder has no current session, as its last went on in %s: go there, or name one from sessgit list with -s", now.Root)
	}
	return otherwise
}

// Get returns the session with exactly this id, such as that of a [snapshot.Rev].
func (r *Request) Get(id string) (*session.Session, error) {
	store, err := r.Store()
	if err != nil {
		return nil, err
	}
	return store.Get(r.ctx, id)
}

// FindSession returns the id that name is, or begins, in any of the user's stores.
func (r *Request) FindSession(name string) (id string, err error) {
	snapshots, err := r.Snapshots()
	if err == nil {
		id, err = snapshots.Find(name)
	} else if errors.Is(err, session.ErrNotFound) {
		err = problem.New(session.ErrNotFound, "no session %q: %v", name, err)
	}
	if !errors.Is(err, session.ErrNotFound) {
		return id, err
	}
	return r.findElsewhere(name, err)
}

// findElsewhere looks for a session in the other projects' stores, and moves the
// invocation to the one that has it. Otherwise it returns missing.
func (r *Request) findElsewhere(name string, missing error) (string, error) {
	if r.options.StoreDir != "" {
		return "", missing
	}
	type match struct{ store, id string }
	var matches []match
	stores, err := project.Stores()
	if err != nil {
		return "", err
	}
	for _, dir := range stores {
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
	return matches[0].id, r.useStore(matches[0].store)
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

// elsewhere is the error for changing a session's files from a folder that is not its own.
