package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/remote"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// cameFromElsewhere reports whether a session was pulled, or forked from one that
// was. Where that cannot be read, it may have been.
func (r *Request) cameFromElsewhere(snapshots *snapshot.Store, id string) bool {
	for seen := map[string]bool{}; !seen[id]; {
		if pulled, err := project.Pulled(r.dir(), id); pulled || err != nil {
			return true
		}
		seen[id] = true
		if tip, err := snapshots.Tip(id); err != nil {
			return !errors.Is(err, snapshot.ErrNotFound)
		} else if tip.Session.Lineage != nil {
			id = tip.Session.Lineage.Session
		}
	}
	return false
}

// pointOutWritten warns of the agent settings that a resume took from a pulled session.
func (r *Request) pointOutWritten(snapshots *snapshot.Store, s *session.Session, changes []session.Change) []string {
	if !r.cameFromElsewhere(snapshots, s.ID()) {
		return nil
	}
	var paths []string
	for _, c := range changes {
		if !c.Folder && c.Action != string(workspace.Delete) {
			paths = append(paths, c.Path)
		}
	}
	return r.pointOut(paths)
}

// pointOutHeld warns of the agent settings in a fork of a pulled session.
func (r *Request) pointOutHeld(snapshots *snapshot.Store, forked *session.Session) ([]string, error) {
	if !r.cameFromElsewhere(snapshots, forked.ID()) {
		return nil, nil
	}
	tip, err := snapshots.Tip(forked.ID())
	if err != nil {
		return nil, err
	}
	var paths []string
	for change, err := range workspace.Diff(snapshots.Repo(), workspace.Files{}, workspace.Files(tip.Files)) {
		if err != nil {
			return nil, err
		}
		paths = append(paths, change.Path)
	}
	return r.pointOut(paths), nil
}

func (r *Request) pointOut(paths []string) []string {
	const named = 10
	paths = slices.DeleteFunc(paths, func(path string) bool { return !remote.ConfiguresAgent(path) })
	if len(paths) == 0 {
		return nil
	}
	// A long list of skills must not push the settings beside it out of view.
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	list := strings.Join(paths[:min(len(paths), named)], ", ")
	if len(paths) > named {
		list += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	r.options.Warn("pulled files hold agent settings or hooks, which can run commands: read %s before you start an agent there", list)
	return paths
}
