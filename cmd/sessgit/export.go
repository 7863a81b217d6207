package main

import (
	"bufio"
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/export"
	"github.com/sessgit/sessgit/internal/term"
)

func exportCommand() command {
	names := export.Names()
	return command{
		name:    "export",
		usage:   "[REV]",
		summary: "Print a session, up to a revision, as one file",
		details: `jsonl is the whole journal, the same for every agent. native is the agent's own
transcript, byte for byte. markdown is the conversation, for people to read. html
is one page that needs nothing else, with each turn beside its diff.`,
		example: "sessgit export --format markdown > session.md\nsessgit export @3 --format native > turns-1-3.jsonl",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: names[0], Usage: "write it as `FORMAT`: " + strings.Join(names, ", ")},
		},
		maxArgs: 1,
		run:     runExport,
	}
}

// exportJSON is an export under --json.
type exportJSON struct {
	Session string `json:"session"`
	Commit  string `json:"commit"`
	Format  string `json:"format"`
	Content string `json:"content"`
}

func runExport(in *invocation) error {
	format, ok := export.ByName(in.flags.String("format"))
	if !ok {
		return in.usageError("--format is %q, not one of %s", in.flags.String("format"), strings.Join(export.Names(), ", "))
	}
	snapshots, rev, err := in.resolve(in.arg(0))
	if err != nil {
		return err
	}
	source := export.Source{Snapshots: snapshots, Rev: rev}
	if !in.json && !in.terminal() {
		out := bufio.NewWriterSize(in, 64<<10)
		return cmp.Or(format.Write(in.ctx, out, source), out.Flush())
	}
	var text strings.Builder
	if err := format.Write(in.ctx, &text, source); err != nil {
		return err
	}
	if in.json {
		return in.printJSON(exportJSON{rev.Session, rev.Snapshot.Commit.String(), format.Name, text.String()})
	}
	in.page()
	in.printf("%s", term.Safe(text.String()))
	return nil
}
