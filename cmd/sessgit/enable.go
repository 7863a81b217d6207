package main

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/registry"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/session"
)

// maxUnprotected is how many left-out paths enable names before it counts the rest.
const maxUnprotected = 10

func enableCommand() command {
	return command{
		name:    "enable",
		usage:   "[AGENT...]",
		summary: "Record every turn of your coding agents in this project",
		details: `It adds hooks to the agents' project settings, keeps all else there, and takes
the first snapshot of the files. Without AGENT it does so for each one that is
installed: ` + strings.Join(registry.Names(), ", ") + `.

With --global the hooks go in your own settings, where they outlast a git clean,
and record in every git repository that has not opted out with sessgit disable.`,
		example: "sessgit enable\nsessgit enable claude-code --global",
		flags:   []cli.Flag{&cli.BoolFlag{Name: "global", Usage: "record in all your git repositories"}},
		maxArgs: anyNumber,
		run:     enable,
	}
}

// enabledJSON is what enable did.
type enabledJSON struct {
	Hooks     []install.Hooks     `json:"hooks"`
	Global    bool                `json:"global"`
	Workspace string              `json:"workspace,omitempty"`
	Session   string              `json:"session,omitempty"` // which holds the first capture
	Skipped   []workspace.Skipped `json:"skipped"`
	Error     *errorJSON          `json:"error,omitempty"`
}

func enable(in *invocation) error {
	installer, err := install.System()
	if err != nil {
		return err
	}
	adapters, err := in.adapters(in.args...)
	if err != nil {
		return err
	}
	if len(adapters) == 0 {
		if adapters = installer.Agents(); len(adapters) == 0 {
			return problem.New(session.ErrNotFound, "no coding agent is installed: install one, or name one of %s", strings.Join(registry.Names(), ", "))
		}
	}
	result := enabledJSON{Global: in.flags.Bool("global")}
	if result.Global {
		result.Hooks, err = installer.Add(adapters, install.Global)
	} else {
		err = in.enableHere(installer, adapters, &result)
	}
	if len(result.Hooks) == 0 {
		return err
	}
	if strings.Contains(installer.Program, "go-build") {
		in.warnf("the hooks run a temporary build: install sessgit on your PATH, so that they outlast it")
	}
	if in.json {
		result.Skipped, result.Error = orEmpty(result.Skipped), describeError(err)
		return cmp.Or(in.printJSON(result), err)
	}
	in.printEnabled(result)
	return err
}

func (in *invocation) enableHere(installer install.Installer, adapters []agent.Adapter, result *enabledJSON) error {
	root, err := in.root()
	if err != nil {
		return err
	}
	store, err := in.store()
	if err != nil {
		return err
	}
	if err := install.Choose(in.ctx, layout.Store(store.Dir()), root, true); err != nil {
		return err
	}
	if err := recorder.ResetHealth(installer.Env, root); err != nil {
		return err
	}
	if named := in.flags.String("store"); named != "" && named != os.Getenv("SESSGIT_DIR") {
		in.warnf("hooks take no flags: set SESSGIT_DIR to %s where the agent runs", store.Dir())
	}
	// The hooks come first, so that they are among the files and are no edit of the user's.
	hooks, hooksErr := installer.Add(adapters, root)
	if len(hooks) == 0 {
		return hooksErr
	}
	if result.Session, result.Skipped, err = in.firstCapture(); err != nil {
		// A workspace that cannot be captured would make every hook fail.
		return cmp.Or(installer.Revert(hooks, root), err)
	}
	result.Hooks, result.Workspace = hooks, root
	return hooksErr
}

// firstCapture does the slow capture that hooks then build on, unless one was done.
func (in *invocation) firstCapture() (id string, skipped []workspace.Skipped, err error) {
	place, ok := in.place()
	if ok {
		id = place.Current()
	}
	snapshots, err := in.snapshots()
	if err != nil {
		return "", nil, err
	}
	tip, err := snapshots.Tip(id)
	pulled := in.awaited(id) && len(place.CapturesSince(time.Now())) == 0
	if err != nil || tip.Files.IsZero() || pulled {
		s, err := in.create(session.Options{})
		if err != nil {
			return "", nil, err
		}
		if tip, err = snapshots.Tip(s.ID()); err != nil {
			return "", nil, err
		}
	}
	if pulled { // It stays the one to resume.
		if err := place.SetCurrent(id); err != nil {
			return "", nil, err
		}
	}
	skipped, err = history.Skipped(snapshots, tip)
	return tip.Session.ID, skipped, err
}

func (in *invocation) printEnabled(result enabledJSON) {
	if result.Global {
		in.printf("Recording in all your git repositories. To leave one out, run sessgit disable there.\n")
	} else {
		in.printf("Recording in %s\n", term.Line(result.Workspace, 0))
	}
	in.printHooks(result.Hooks)
	in.printf("\n%s ignored files, your own .git, and what snapshots leave out\n(key files, node_modules, caches and very large files).\n", in.style.Bold("Not protected:"))
	for _, s := range result.Skipped[:min(len(result.Skipped), maxUnprotected)] {
		in.printf("  %s: %s\n", term.Line(s.Path, 0), term.Line(s.Reason, 0))
	}
	if rest := len(result.Skipped) - maxUnprotected; rest > 0 {
		in.printf("  and %d more: see sessgit status\n", rest)
	}
	in.printf("\n%s\n  Restart any agent that is running.\n", in.style.Bold("Still to do:"))
	for _, h := range result.Hooks {
		if h.Approval != "" {
			in.printf("  %s\n", h.Approval)
		}
	}
}

func (in *invocation) printHooks(hooks []install.Hooks) {
	var table term.Table
	for _, h := range hooks {
		table.Row("  "+h.Agent, term.Line(h.Path, 0))
	}
	in.printTable(&table)
}
