package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/audit"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func statsCommand() command {
	return command{
		name:    "stats",
		usage:   "[REV]",
		summary: "Count turns, time, tokens, tool calls and changed lines",
		details: "It counts every session of the project, and what forks inherit only once. With\n" +
			"REV or -s it counts that session's own work, up to that point. Cost is shown\n" +
			"only where the agent reported it.",
		example: "sessgit stats\nsessgit stats --by model --since '2 weeks ago'",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "by", Value: string(audit.BySession), Usage: "one row for each `KIND`: session, model, agent or day"},
			sinceFlag(), limitFlag(),
		},
		maxArgs: 1,
		run:     stats,
	}
}

func stats(in *invocation) error {
	w, err := in.window()
	if err != nil {
		return err
	}
	by, err := audit.ParseGrouping(in.flags.String("by"))
	if err != nil {
		return badValue(err)
	}
	report, err := in.gatherStats(audit.StatsOptions{By: by, Since: w.since, Skip: in.skipSession})
	if err != nil {
		return err
	}
	if w.full(len(report.Groups)) {
		report.Groups = report.Groups[:w.limit]
	}
	switch {
	case in.json:
		return in.printJSON(report)
	case len(report.Groups) == 0:
		in.notef("No turns to count.")
	default:
		in.printStats(report)
	}
	return nil
}

func (in *invocation) gatherStats(o audit.StatsOptions) (audit.Report, error) {
	if len(in.args) > 0 || in.flags.String("session") != "" {
		_, found, err := in.Resolve(in.arg(0))
		if err != nil {
			return audit.Report{}, err
		}
		o.Rev = &found
	}
	snapshots, err := in.Snapshots()
	if errors.Is(err, session.ErrNotFound) {
		return audit.Report{By: o.By, Groups: []audit.Group{}}, nil
	} else if err != nil {
		return audit.Report{}, err
	}
	return audit.Stats(in.ctx, snapshots, o)
}

func (in *invocation) printStats(report audit.Report) {
	table := term.Table{Right: []int{1, 2, 3, 4, 5, 6, 7, 8, 9}, MaxWidth: in.columns()}
	heading := []string{strings.ToUpper(string(report.By)), "TURNS", "TIME", "INPUT", "OUTPUT", "CACHED", "TOOLS", "ADDED", "DELETED", "", ""}
	if report.Usage.Cost > 0 {
		heading[9] = "COST"
	}
	if report.By == audit.BySession {
		heading[10] = "TITLE"
	}
	table.Row(heading...)
	for _, g := range report.Groups {
		key := cmp.Or(g.Key, "unknown")
		if report.By == audit.BySession {
			key = snapshot.ShortID(key)
		}
		table.Row(append(statsCells(in.style.Yellow(term.Line(key, 0)), g.Totals), term.Line(g.Title, 0))...)
	}
	table.Row(statsCells(in.style.Bold("total"), report.Totals)...)
	in.page()
	in.printTable(&table)
}

func statsCells(label string, t history.Totals) []string {
	cells := []string{label, humanize.Comma(int64(t.Turns)), (time.Duration(t.DurationMS) * time.Millisecond).Round(time.Second).String()}
	for _, n := range []int64{t.Usage.Input, t.Usage.Output, history.CachedTokens(t.Usage), int64(t.ToolCalls), int64(t.Added), int64(t.Deleted)} {
		cells = append(cells, humanize.Comma(n))
	}
	switch {
	case t.Usage.Cost <= 0:
		return append(cells, "")
	case t.Usage.Cost < 0.01:
		return append(cells, "<$0.01")
	}
	return append(cells, fmt.Sprintf("$%.2f", t.Usage.Cost))
}
