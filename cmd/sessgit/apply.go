package main

import (
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/snapshot"
)

func applyCommand() command {
	return command{
		name:    "apply",
		usage:   "REV",
		summary: "Bring a fork's changes into this workspace",
		details: `It merges, line by line, what REV changed since it parted from this session, and
keeps what has changed here. What --copy and --setup did stays behind.

` + mergeDetails,
		example: "sessgit apply 3f2a91c0\nsessgit apply 3f2a91c0@4 --dry-run",
		flags:   mergeFlags(),
		minArgs: 1,
		maxArgs: 1,
		run:     runApply,
	}
}

func runApply(in *invocation) error {
	m, err := in.startMerging()
	if err != nil {
		return err
	}
	start, err := history.ApplyBase(m.snapshots, m.ours, m.rev)
	if err != nil {
		return err
	}
	// History then names the turn, and not the check that came after it.
	if snap := m.rev.Snapshot; snap.Kind == snapshot.Meta {
		if end, err := m.snapshots.AfterTurn(snap, snap.Turn()); err == nil && end.Files == snap.Files && end.Number > start.Number {
			m.rev.Snapshot = end
		}
	}
	return m.carry("apply", workspace.Files(start.Files), workspace.Files(m.rev.Snapshot.Files), "Applied "+term.Line(in.arg(0), 0))
}
