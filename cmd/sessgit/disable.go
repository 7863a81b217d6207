package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/term"
)

func disableCommand() command {
	return command{
		name:    "disable",
		summary: "Stop recording your agents in this project",
		details: `It gives the agents' settings their old bytes back, and opts this project out of
sessgit enable --global. The recorded sessions stay.`,
		example: "sessgit disable\nsessgit disable --all",
		flags: []cli.Flag{
			&cli.BoolFlag{Name: "global", Usage: "remove the hooks in your own settings instead"},
			&cli.BoolFlag{Name: "all", Usage: "remove the hooks everywhere, as before uninstalling"},
		},
		run: disable,
	}
}

// disabledJSON is what disable did.
type disabledJSON struct {
	Hooks    []install.Hooks `json:"hooks"`
	OptedOut string          `json:"opted_out,omitempty"` // the workspace
	Error    *errorJSON      `json:"error,omitempty"`
}

func disable(in *invocation) error {
	installer, err := install.System()
	if err != nil {
		return err
	}
	var result disabledJSON
	switch {
	case in.flags.Bool("all"):
		result.Hooks, err = in.DisableAll(installer)
	case in.flags.Bool("global"):
		result.Hooks, err = installer.Remove(install.Global)
	default:
		result.Hooks, result.OptedOut, err = in.Disable(installer)
	}
	if in.json {
		result.Hooks, result.Error = orEmpty(result.Hooks), describeError(err)
		return cmp.Or(in.printJSON(result), err)
	}
	if len(result.Hooks) > 0 {
		in.printf("Removed the hooks from:\n")
		in.printHooks(result.Hooks)
	} else if err == nil {
		in.printf("There were no hooks to remove.\n")
	}
	if result.OptedOut != "" {
		in.printf("No agent is recorded in %s until you run sessgit enable there. Its sessions stay.\n", term.Line(result.OptedOut, 0))
	}
	return err
}
