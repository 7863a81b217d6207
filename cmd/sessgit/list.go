package main

import (
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func listCommand() command {
	return command{
		name:    "list",
		summary: "List this project's sessions, last used first",
		details: "A star marks this folder's current session.",
		example: "sessgit list --since 2d",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Aliases: []string{"a"}, Usage: "include child sessions, and those with no message"},
			limitFlag(),
			sinceFlag(),
		},
		run: runList,
	}
}

func runList(in *invocation) error {
	w, err := in.window()
	if err != nil {
		return err
	}
	store, err := in.Store()
	if err != nil {
		return err
	}
	in.NoticeInterrupts()
	all := in.flags.Bool("all")
	infos, err := store.List(in.ctx, session.ListOptions{Children: all, Empty: all})
	if err != nil {
		return err
	}
	infos = slices.DeleteFunc(infos, func(info session.Info) bool { return info.UpdatedAt.Before(w.since) })
	if w.full(len(infos)) {
		infos = infos[:w.limit]
	}
	in.page()
	if !in.json {
		current, err := in.CurrentID()
		if err == nil {
			in.printSessions(infos, current)
		}
		return err
	}
	list := make([]sessionJSON, len(infos))
	for i, info := range infos {
		place, err := project.Of(layout.Store(store.Dir()), info.ID)
		if err != nil {
			return err
		}
		list[i] = sessionJSON{Info: info, Workspace: place.Root}
	}
	return in.printJSON(list)
}

func (in *invocation) printSessions(infos []session.Info, current string) {
	if len(infos) == 0 {
		in.notef("No sessions to list. Record one with sessgit enable or run; --all includes those with no message.")
		return
	}
	dim := in.style.Dim
	table := term.Table{Right: []int{1, 2}, MaxWidth: in.columns()}
	table.Row(dim("  SESSION"), dim("TURNS"), dim("TOKENS"), dim("AGENT"), dim("UPDATED"), dim("STATE"), dim("TITLE"))
	for _, info := range infos {
		mark := "  "
		if info.ID == current {
			mark = in.style.Green("* ")
		}
		table.Row(mark+in.style.Yellow(term.Line(snapshot.ShortID(info.ID), 0)), strconv.Itoa(info.Turns),
			term.Compact(history.Tokens(info.Usage)), term.Line(info.Harness, 20),
			ago(info.UpdatedAt), in.stateOf(info), term.Line(titleOf(info), 0))
	}
	in.printTable(&table)
}

// stateOf is one coloured word for what a session is doing, or how its last turn ended.
func (o *output) stateOf(info session.Info) string {
	switch {
	case info.Running:
		return o.style.Yellow("running")
	case info.Stopped:
		return o.style.Dim("stopped")
	case info.Status == "":
		return o.style.Dim("new")
	}
	return o.statusText(info.Status)
}
