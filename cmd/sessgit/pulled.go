package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/remote"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// awaited reports whether a session was pulled with files that no folder has yet.
func (in *invocation) awaited(id string) bool {
	snapshots, err := in.snapshots()
	if err != nil || !project.Awaited(layout.Store(snapshots.Repo().Dir()), id) {
		return false
	}
	tip, err := snapshots.Tip(id)
	return err == nil && !tip.Files.IsZero()
}

// notResumed is the error for recording in an awaited session: this folder's files
// would be taken for its next state.
func notResumed(id string) error {
	id = snapshot.ShortID(id)
	return &session.ConflictError{Message: fmt.Sprintf("session %s was pulled, and its files are not here yet: run %s first", id, term.Quote("sessgit", "resume", id))}
}

// cameFromElsewhere reports whether a session was pulled, or forked from one that was.
func cameFromElsewhere(snapshots *snapshot.Store, id string) bool {
	for seen := map[string]bool{}; !seen[id]; {
		if project.Pulled(layout.Store(snapshots.Repo().Dir()), id) {
			return true
		}
		seen[id] = true
		if tip, err := snapshots.Tip(id); err == nil && tip.Session.Lineage != nil {
			id = tip.Session.Lineage.Session
		}
	}
	return false
}

// pointOutWritten warns of the agent settings that a resume took from a pulled session.
func (in *invocation) pointOutWritten(s *session.Session, r session.Restored) []string {
	var paths []string
	for _, c := range r.Changes {
		if !c.Folder && c.Action != string(workspace.Delete) {
			paths = append(paths, c.Path)
		}
	}
	if snapshots, err := in.snapshots(); err != nil || !cameFromElsewhere(snapshots, s.ID()) {
		return nil
	}
	return in.pointOut(paths)
}

// pointOutHeld warns of the agent settings in a fork of a pulled session.
func (in *invocation) pointOutHeld(snapshots *snapshot.Store, forked *session.Session) []string {
	tip, err := snapshots.Tip(forked.ID())
	if err != nil || !cameFromElsewhere(snapshots, forked.ID()) {
		return nil
	}
	var paths []string
	for change, err := range workspace.Diff(snapshots.Repo(), workspace.Files{}, workspace.Files(tip.Files)) {
		if err == nil { // Writing the files reports damage.
			paths = append(paths, change.Path)
		}
	}
	return in.pointOut(paths)
}

func (in *invocation) pointOut(paths []string) []string {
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
	in.warnf("pulled files hold agent settings or hooks, which can run commands: read %s before you start an agent there", list)
	return paths
}

// goOnAfterReview is [invocation.goOn], but starts no agent on unread settings.
func (in *invocation) goOnAfterReview(next *continueJSON, stdout bool, unread []string) error {
	if next == nil || len(unread) == 0 || !in.flags.Bool("exec") {
		return in.goOn(next, stdout)
	}
	return &session.ConflictError{Paths: unread, Message: "the agent was not started on pulled settings: read them, then go on with " + next.Command}
}
