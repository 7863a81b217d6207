package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/registry"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/problem"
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
	enabled, enableErr := in.Enable(installer, adapters)
	if len(enabled.Hooks) == 0 {
		return enableErr
	}
	result.Hooks, result.Workspace, result.Session = enabled.Hooks, enabled.Root, enabled.First.Session.ID
	snapshots, err := in.Snapshots()
	if err == nil {
		result.Skipped, err = history.Skipped(snapshots, enabled.First)
	}
	return cmp.Or(enableErr, err)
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
