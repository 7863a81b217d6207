package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/merge"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

const mergeDetails = `On a conflict nothing changes, the files are named and the exit status is 3. With
--markers all the rest is merged, and the status is still 3. The conversation stays
as it is, and sessgit undo takes the merge back.`

func mergeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "markers", Usage: "merge what can be merged, and write conflict markers"},
		dryRunFlag(),
		forceFlag("go on although a turn is running"),
	}
}

// merging is an apply or a revert: a change that goes into a session's workspace.
type merging struct {
	in        *invocation
	session   *session.Session
	snapshots *snapshot.Store
	ours, rev snapshot.Rev // the session's tip, and the argument

	change merge.Change
	result merge.Result
}

// errConflicts leaves [session.Session.Apply] with nothing written.
var errConflicts = errors.New("conflicts")

func (in *invocation) startMerging() (m *merging, err error) {
	m = &merging{in: in}
	if m.session, err = in.sessionToChange(); err != nil {
		return nil, err
	}
	in.catchUp("", recorder.Reading)
	if m.snapshots, m.ours, err = in.resolve(""); err != nil {
		return nil, err
	}
	in.catchUp(in.arg(0), recorder.Reading)
	holder, rev, err := in.resolve(in.arg(0))
	if err != nil {
		return nil, err
	}
	if m.rev = rev; holder.Repo().Dir() != m.snapshots.Repo().Dir() {
		return nil, history.Unrelated(m.ours, rev)
	}
	m.change.Limits, err = in.limits()
	return m, err
}

// carry merges what differs from base to theirs, and reports it. done says what that did.
func (m *merging) carry(op string, base, theirs workspace.Files, done string) error {
	if base.Tree.IsZero() || theirs.Tree.IsZero() {
		return problem.New(session.ErrNotFound, "cannot %s %q: no files were recorded before or after it, as in an import: choose another from sessgit log", op, m.in.arg(0))
	}
	m.change.Base, m.change.Theirs, m.change.Label = base, theirs, op+" "+term.Line(m.in.arg(0), 0)
	sequel, err := m.in.planSequel(m.session)
	if err != nil {
		return err
	}
	// Only a plan shows an ignored file that is in the way, and then nothing may change.
	r, err := m.run(op, true)
	for _, kept := range r.Kept {
		m.result.Conflicts = append(m.result.Conflicts, merge.Conflict{Path: kept.Path, Reason: merge.ReasonUnrecorded})
	}
	if len(m.result.Conflicts) > 0 && !m.in.flags.Bool("markers") {
		return m.conflictError("nothing was changed: settle them by hand, or add --markers")
	}
	if err == nil && !m.in.flags.Bool("dry-run") {
		r, err = m.run(op, false)
		sequel.keepHooks(m.session)
	}
	return m.report(r, done, err)
}

func (m *merging) run(op string, dry bool) (session.Restored, error) {
	options := session.RestoreOptions{DryRun: dry, Force: m.in.flags.Bool("force")}
	return m.session.Apply(m.in.ctx, op, m.rev.Snapshot, options, func(b *repo.Batch, current snapshot.Files) (_ snapshot.Files, err error) {
		m.result, err = m.change.Into(m.in.ctx, b, workspace.Files(current))
		if err == nil && len(m.result.Conflicts) > 0 && !m.in.flags.Bool("markers") {
			err = errConflicts
		}
		return snapshot.Files(m.result.Files), err
	})
}

func (m *merging) report(r session.Restored, done string, err error) error {
	switch {
	case errors.Is(err, errConflicts):
		err = m.conflictError("nothing was changed, as the files changed meanwhile: run it again")
	case len(m.result.Conflicts) > 0 && r.Status != "":
		next := "settle them by hand, or go back with sessgit undo"
		if m.in.flags.Bool("dry-run") {
			next = "they would be left for you to settle"
		}
		r.Status, err = "partial", cmp.Or(err, m.conflictError(next))
	}
	for _, unknown := range m.result.Unknown {
		m.in.warnf("%q is left as it is, since that snapshot does not hold it: %s", unknown.Path, unknown.Reason)
	}
	r.Target.Head = snapshot.Head{} // A merge suits whichever commit the user is at.
	return m.in.reportRestore(m.session, r, done, err)
}

func (m *merging) conflictError(next string) error {
	var paths, described []string
	for _, c := range m.result.Conflicts {
		paths, described = append(paths, c.Path), append(described, fmt.Sprintf("%q (%s)", c.Path, c.Reason))
	}
	if !m.in.json && len(paths) > maxNamed {
		for _, line := range described {
			m.in.printf("  %s %s\n", m.in.style.Red("conflict"), term.Line(line, 0))
		}
	}
	return &session.ConflictError{Paths: paths, Message: fmt.Sprintf("%s in %s: %s", term.Counted(len(paths), "conflict"), named(described), next)}
}
