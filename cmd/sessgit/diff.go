package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/session"
)

func diffCommand() command {
	return command{
		name:    "diff",
		usage:   "[REV [REV]] [-- PATH...]",
		summary: "Show what a turn changed, or what is not recorded yet",
		details: `With no REV, it compares the newest snapshot with the workspace. With one, it shows
what that turn or snapshot changed; with two, what lies between them. Piped, the
patch is exact and suits git apply.`,
		example: "sessgit diff @3\nsessgit diff @0 @5 -- src | git apply",
		flags:   []cli.Flag{statFlag()},
		maxArgs: 2,
		dashes:  dashesSplit,
		run:     runDiff,
	}
}

func statFlag() cli.Flag {
	return &cli.BoolFlag{Name: "stat", Usage: "list the changed files, without the patch"}
}

func runDiff(in *invocation) error {
	snapshots, first, err := in.resolve(in.arg(0))
	if err != nil {
		return err
	}
	var c comparison
	switch len(in.args) {
	case 0:
		var release func()
		if c, release, err = in.unrecorded(snapshots, first.Snapshot); err == nil {
			defer release()
		}
	case 1:
		c, err = changeOf(snapshots, first.Snapshot)
	default:
		second, resolveErr := snapshots.Resolve(in.args[1], in.defaultFor(first.Session))
		c, err = between(snapshots, first.Snapshot, second.Snapshot), resolveErr
	}
	if err != nil {
		return err
	}
	if c.paths, err = in.pathFilter(in.rest); err != nil {
		return err
	}
	if err := c.checkPaths(); err != nil {
		return err
	}
	return in.printDiff(c)
}

// defaultFor is the session of a second REV that names none: the chosen one, else the first's.
func (in *invocation) defaultFor(first string) string {
	if id, err := in.sessionID(); err == nil && id != "" {
		return id
	}
	return first
}

// checkPaths refuses a mistyped path, which would pass for one that did not change.
func (c comparison) checkPaths() error {
	for _, path := range c.paths {
		_, before := workspace.Lookup(c.repo, c.from, path)
		_, after := workspace.Lookup(c.repo, c.to, path)
		if errors.Is(before, session.ErrNotFound) && errors.Is(after, session.ErrNotFound) {
			return problem.New(session.ErrNotFound, "%q is recorded on neither side: check the path, or see sessgit status for what is left out", path)
		}
	}
	return nil
}

// diffJSON is a comparison under --json.
type diffJSON struct {
	Files []patch.File `json:"files"`
	Patch string       `json:"patch"` // empty under --stat
}

func (in *invocation) describeDiff(c comparison) (d diffJSON, err error) {
	if d.Files, err = in.changedFiles(c, 0); err != nil || in.flags.Bool("stat") {
		return d, err
	}
	var text strings.Builder
	err = patch.Write(in.ctx, &text, c.repo, c.from, c.to, patch.Options{Paths: c.paths, Binary: true})
	d.Patch = text.String()
	return d, err
}

func (in *invocation) printDiff(c comparison) error {
	in.page()
	switch {
	case in.json:
		described, err := in.describeDiff(c)
		if err != nil {
			return err
		}
		return in.printJSON(described)
	case in.flags.Bool("stat"):
		return in.printFiles("", c, 0)
	}
	return in.printPatch(c)
}
