package main

import (
	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/session"
)

func undoCommand() command {
	return command{
		name:    "undo",
		summary: "Reverse the last restore, resume, revert or apply",
		details: `A second undo is a redo. It also takes back a restore that was cut off. To take
back a turn, use sessgit restore.`,
		example: "sessgit restore @1\nsessgit undo",
		flags:   []cli.Flag{dryRunFlag(), forceFlag("go on although turns came since")},
		run:     runUndo,
	}
}

func runUndo(in *invocation) error {
	s, err := in.sessionToChange()
	if err != nil {
		return err
	}
	in.catchUp("", recorder.Reading)
	sequel, err := in.planSequel(s)
	if err != nil {
		return err
	}
	result, err := s.Undo(in.ctx, session.UndoOptions{DryRun: in.flags.Bool("dry-run"), Force: in.flags.Bool("force")})
	return sequel.reportRestore(s, result, "Went back to "+history.Rev(result.Target), err)
}
