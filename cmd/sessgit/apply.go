package main

import (
	"github.com/sessgit/sessgit/internal/term"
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
	merged, err := in.Apply(in.arg(0), in.mergeOptions())
	return in.reportMerge(merged, "Applied "+term.Line(in.arg(0), 0), err)
}
