package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

func contextCommand() command {
	return command{
		name:    "context",
		usage:   "[REV]",
		summary: "Print the conversation that a model would see next",
		details: `It follows restores and compactions. Once a turn has ended, and in a fork, each
tool call is followed by its result, or by one marked as interrupted.`,
		example: "sessgit context @2 --json",
		flags:   []cli.Flag{fullFlag()},
		maxArgs: 1,
		run:     runContext,
	}
}

type contextJSON struct {
	journal.Context
	Overlay string `json:"overlay,omitempty"`
}

func runContext(in *invocation) error {
	snapshots, rev, err := in.Resolve(in.arg(0))
	if err != nil {
		return err
	}
	built, state, err := in.contextAt(snapshots, rev)
	if err != nil {
		return err
	}
	if !state.Turn.Running() && (state.Turn.Number > 0 || state.Lineage != nil) {
		built = built.Paired()
	}
	in.page()
	if in.json {
		return in.printJSON(contextJSON{built, state.Overlay})
	}
	in.printf("%s\n", in.style.Dim(term.Line(joined(term.Counted(len(built.Messages), "message"), built.Model, strings.Join(built.ActiveTools, ", ")), 0)))
	in.printBlock(margin, state.Overlay, 0, in.style.Dim)
	for _, m := range built.Messages {
		if m.Role == journal.User {
			in.printf("\n")
		}
		in.printMessage(m, in.flags.Bool("full"))
	}
	return nil
}

// contextAt builds the context at a snapshot or, for a whole session, as it stands.
func (in *invocation) contextAt(snapshots *snapshot.Store, rev snapshot.Rev) (journal.Context, snapshot.State, error) {
	if !rev.Whole {
		path, err := snapshots.Path(rev.Snapshot)
		return journal.BuildContext(path), rev.Snapshot.Session, err
	}
	s, err := in.Get(rev.Session)
	if err != nil {
		return journal.Context{}, snapshot.State{}, err
	}
	built, err := s.Context(in.ctx)
	if err != nil {
		return built, snapshot.State{}, err
	}
	branch, err := snapshots.Load(rev.Session)
	if err != nil {
		return built, snapshot.State{}, err
	}
	info, err := s.Info(in.ctx)
	if !info.Running {
		branch.State.Turn.Status = info.Status // A turn whose process has died is over too.
	}
	return built, branch.State, err
}
