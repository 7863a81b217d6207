// Package runner runs any program as the work of one turn: its output becomes
// the reply, and the way it ends becomes the turn's status.
package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/sessgit/sessgit/internal/proc"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// cannotRun is the status that a shell gives a program that cannot be started.
const cannotRun = 126

// Result is how a program ended.
type Result struct {
	Outcome  session.Outcome // for [session.Turn.End]
	ExitCode int             // 128 plus the signal's number, if one killed it
}

// Run runs cmd to its end. Its output still goes to cmd.Stdout and cmd.Stderr,
// where those are set. Each signal that arrives on signals, which may be nil, is
// passed on, and makes the turn interrupted unless the program succeeds. What the
// program leaves running lives on, and its later output is discarded.
func Run(cmd *exec.Cmd, signals <-chan os.Signal) Result {
	var reply excerpt
	signalled, err := execute(cmd, &reply, signals)
	if err != nil {
		return Result{Outcome: session.Outcome{Err: err}, ExitCode: cannotRun}
	}
	result := Result{Outcome: session.Outcome{Reply: reply.String()}, ExitCode: proc.ExitCode(cmd.ProcessState)}
	if result.ExitCode != 0 {
		result.Outcome.Err = errors.New(cmd.ProcessState.String())
		if signalled || result.ExitCode == proc.SignalBase+int(syscall.SIGINT) {
			result.Outcome.Status = journal.Interrupted
		}
	}
	return result
}

func execute(cmd *exec.Cmd, reply *excerpt, signals <-chan os.Signal) (signalled bool, err error) {
	destinations := []io.Writer{cmd.Stdout, cmd.Stderr}
	if sameDestination(cmd.Stdout, cmd.Stderr) {
		destinations = destinations[:1] // One pipe keeps the order of the lines.
	}
	warnings := tee(reply, cmd.Stderr)
	var relays []*relay
	defer func() {
		if err := finishRelays(relays); err != nil {
			fmt.Fprintf(warnings, "sessgit: what the command left running may die at its next output (%v): send that to a file\n", err)
		}
	}()
	for _, to := range destinations {
		p, err := startRelay(tee(reply, to))
		if err != nil {
			return false, err
		}
		relays = append(relays, p)
	}
	cmd.Stdout, cmd.Stderr = relays[0].w, relays[len(relays)-1].w
	if err := cmd.Start(); err != nil {
		return false, err
	}
	return wait(cmd, signals), nil
}

// sameDestination reports whether a and b are one writer, or one terminal, pipe or file.
func sameDestination(a, b io.Writer) bool {
	first, _ := a.(*os.File)
	second, _ := b.(*os.File)
	firstInfo, firstErr := first.Stat()
	secondInfo, secondErr := second.Stat()
	return a == b || firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}

func tee(reply *excerpt, w io.Writer) io.Writer {
	if w == nil {
		return reply
	}
	return io.MultiWriter(reply, w)
}

func wait(cmd *exec.Cmd, signals <-chan os.Signal) (signalled bool) {
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // All that matters is in cmd.ProcessState.
		close(done)
	}()
	for {
		select {
		case <-done:
			return signalled
		case s := <-signals:
			signalled = true
			// Ctrl-C has reached the program already, and many take a second one as "abort".
			if s != os.Interrupt || !proc.InForeground() {
				_ = cmd.Process.Signal(s) // It may have just exited.
			}
		}
	}
}
