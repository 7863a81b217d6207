package experiment

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/proc"
	"github.com/sessgit/sessgit/internal/runner"
)

// stopWait is how long a program has to end by itself once it is told to.
const stopWait = 5 * time.Second

// process is a program to run in a folder.
type process struct {
	argv   []string
	dir    string
	env    []string // added to this process's own
	input  string
	output io.Writer // may be nil
}

// shell returns p changed to run a command line, with no input.
func (p process) shell(line string) process {
	p.argv, p.input = proc.Shell(line), ""
	return p
}

// run runs the program to its end. If ctx ends first, so does all that it started.
func (p process) run(ctx context.Context) (result runner.Result, started bool) {
	cmd := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...) //nolint:forbidigo // the user's command
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.dir, p.output, p.output, stopWait
	cmd.Env = append(cmd.Environ(), p.env...)
	if p.input != "" {
		cmd.Stdin = strings.NewReader(p.input)
	}
	proc.OwnSession(cmd)
	cmd.Cancel = func() error {
		proc.TerminateGroup(cmd.Process)
		return nil
	}
	result = runner.Run(cmd, nil)
	started = cmd.Process != nil
	if started && ctx.Err() != nil {
		proc.KillGroup(cmd.Process)
	}
	return result, started
}

// lastLine is where a program that failed most often says why.
func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return tail(output[strings.LastIndexByte(output, '\n')+1:], 200)
}

func tail(text string, size int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-size):], "")
}
