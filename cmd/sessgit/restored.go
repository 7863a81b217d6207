package main

import (
	"fmt"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/policy"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/usergit"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// maxChangesShown is how many paths a restore lists. A dry run and --json list all.
const maxChangesShown = 20

// restoredJSON is the result of a restore, an undo or the like under --json.
type restoredJSON struct {
	Status string `json:"status"` // ok or partial
	DryRun bool   `json:"dry_run"`
	// These are commit ids. A dry run has only the target.
	Target string `json:"target"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`

	Turn     int                  `json:"turn"` // of the target
	Files    bool                 `json:"files"`
	Chat     bool                 `json:"chat"`
	Changes  []session.Change     `json:"changes"`
	Kept     []session.Skipped    `json:"kept"`
	Spared   []session.Skipped    `json:"spared"`
	Continue *policy.Continuation `json:"continue,omitempty"`
	Error    *errorJSON           `json:"error,omitempty"`
}

func describeRestored(r session.Restored, dryRun bool) restoredJSON {
	d := restoredJSON{
		Status: r.Status, DryRun: dryRun, Target: r.Target.Commit.String(), Turn: r.Target.Turn(), Files: r.Files, Chat: r.Chat,
		Changes: orEmpty(r.Changes), Kept: orEmpty(r.Kept), Spared: orEmpty(r.Spared),
	}
	if !dryRun {
		d.Before, d.After = r.Before.Commit.String(), r.After.Commit.String()
	}
	return d
}

// reportRestore prints what a restore, an undo or the like returned, and returns
// its error. done says what it did, as in "Restored @2", and must be safe.
func (in *invocation) reportRestore(o policy.Outcome, done string, restoreErr error) error {
	if o.Status == "" { // It was refused, or cut off.
		return restoreErr
	}
	in.warnAbout(o.Session, o.Restored)
	switch dryRun := in.flags.Bool("dry-run"); {
	case in.json:
		described := describeRestored(o.Restored, dryRun)
		described.Continue, described.Error = o.Next, describeError(restoreErr)
		if err := in.printJSON(described); err != nil {
			return err
		}
	case dryRun:
		in.printChanges(o.Restored, len(o.Changes))
		in.printf("Dry run: this would change %s.\n", extentOf(o.Restored))
	default:
		in.printRestored(o.Restored, done)
	}
	if restoreErr != nil {
		return restoreErr
	}
	return in.goOn(o.Next, o.Unread, true)
}

func (o *output) printRestored(r session.Restored, done string) {
	o.printChanges(r, maxChangesShown)
	o.printf("%s: changed %s.\n", done, extentOf(r))
	if r.Before.Commit != r.After.Commit {
		o.printf("The state before is saved as %s: %s returns to it.\n", o.style.Yellow(r.Before.Commit.Short()), o.style.Cyan("sessgit undo"))
	}
}

func extentOf(r session.Restored) string {
	switch paths := term.Counted(len(r.Changes), "path"); {
	case r.Chat && len(r.Changes) > 0:
		return paths + " and the conversation"
	case r.Chat:
		return "only the conversation"
	case len(r.Changes) > 0:
		return paths
	}
	return "nothing"
}

func (o *output) printChanges(r session.Restored, limit int) {
	paint := map[string]func(string) string{"create": o.style.Green, "update": o.style.Yellow, "delete": o.style.Red}
	for _, change := range r.Changes[:min(len(r.Changes), limit)] {
		path := term.Line(change.Path, 0)
		if change.Folder {
			path += "/"
		}
		o.printf("  %s %s\n", paint[change.Action](change.Action), path)
	}
	if rest := len(r.Changes) - limit; rest > 0 {
		o.printf("  %s\n", o.style.Dim("… "+term.Counted(rest, "more path")))
	}
	for _, kept := range r.Kept {
		o.printf("  %s   %s (%s)\n", o.style.Red("keep"), term.Line(kept.Path, 0), term.Line(kept.Reason, 0))
	}
}

// warnAbout says what a restore leaves as it is.
func (in *invocation) warnAbout(s *session.Session, r session.Restored) {
	if r.Files {
		in.warnOfOlderFiles(r.Target)
	}
	var spared []string
	for _, path := range r.Spared {
		spared = append(spared, fmt.Sprintf("%s (%s)", path.Path, path.Reason))
	}
	if len(spared) > 0 {
		in.notef("Left alone, as the snapshot does not cover them: %s", term.Named(spared))
	}
	switch {
	case r.Files:
		if moved := headMoved(r.Target.Head, snapshot.Head(usergit.ReadHead(s.Workspace()))); moved != "" {
			in.warnf("%s", moved)
		}
	case in.flags.Bool("chat-only"):
	case r.Target.Files.IsZero():
		in.warnf("%s recorded no files, so only the conversation goes back", history.Rev(r.Target))
	case s.Workspace() == "":
		in.warnf("session %s has no workspace, so only the conversation goes back: sessgit resume gives it one", snapshot.ShortID(s.ID()))
	}
}

// warnOfOlderFiles says so if a turn was caught up on after its files had changed again.
func (o *output) warnOfOlderFiles(snap snapshot.Snapshot) {
	if snap.Kind == snapshot.Delta && snap.Carried {
		o.warnf("the files were not looked at when turn %d ended, so these are the last ones recorded before that", snap.Turn())
	}
}

// headMoved tells how the user's own git HEAD differs from a snapshot's, if it does.
func headMoved(then, now snapshot.Head) string {
	const short = 10
	switch {
	case then == now || then == snapshot.Head{} || now == snapshot.Head{}:
		return ""
	case then.Branch == now.Branch:
		return fmt.Sprintf("your git HEAD has moved since that snapshot, and stays at %.*s: git status will show later commits' changes as undone", short, now.Commit)
	case then.Branch == "":
		return fmt.Sprintf("that snapshot was taken at a detached git HEAD, and yours has moved since: to go back there, run %s", term.Quote("git", "switch", "--detach", then.Commit))
	}
	return fmt.Sprintf("that snapshot was taken on git branch %s, and your HEAD has moved off it: to go back there, run %s", then.Branch, term.Quote("git", "switch", then.Branch))
}
