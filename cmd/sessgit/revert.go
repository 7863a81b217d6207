package main

import (
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/session"
)

func revertCommand() command {
	return command{
		name:    "revert",
		usage:   "REV",
		summary: "Take one turn's changes out of the files, and keep later ones",
		details: `It merges, line by line, the reverse of what sessgit diff REV shows. For a turn
that is all from @N^ to @N; REV may also be one step, or an edit of your own.

` + mergeDetails,
		example: "sessgit revert @3\nsessgit revert @3.2 --markers",
		flags:   mergeFlags(),
		minArgs: 1,
		maxArgs: 1,
		run:     runRevert,
	}
}

func runRevert(in *invocation) error {
	m, err := in.startMerging()
	if err != nil {
		return err
	}
	switch snap := m.rev.Snapshot; {
	case m.rev.Whole:
		return in.usageError("%q is a whole session: name one of its turns, such as @1", in.arg(0))
	case snap.Number <= snap.Session.Baseline:
		return problem.New(session.ErrInvalid, "%q is the baseline, which changed nothing: name a turn, or go back to it with sessgit restore @0", in.arg(0))
	}
	if m.rev.Snapshot.Shared {
		in.warnf("another session worked here during %s, so its changes may be in it too: see sessgit diff", history.Rev(m.rev.Snapshot))
	}
	c, err := history.ChangeOf(m.snapshots, m.rev.Snapshot)
	if err != nil {
		return err
	}
	return m.carry("revert", c.To, c.From, "Reverted "+history.Rev(m.rev.Snapshot))
}
