// Package harness runs any program as the work of one turn: its output becomes
// the reply, and the way it ends becomes the turn's status.
package harness

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// Exit statuses, as shells give them.
const (
	cannotRun  = 126
	signalBase = 128
)

// drainWait is how long output is still read after the program has exited. A
// server that it left running keeps the pipes open for good.
const drainWait = time.Second

// Result is how a program ended.
type Result struct {
	Outcome  session.Outcome // for [session.Turn.End]
	ExitCode int             // 128 plus the signal's number, if one killed it
}

// Run runs cmd to its end. Its output still goes to cmd.Stdout and cmd.Stderr,
// where those are set. Each signal that arrives on signals, which may be nil, is
// passed on, and makes the turn interrupted unless the program succeeds.
func Run(cmd *exec.Cmd, signals <-chan os.Signal) Result {
	var reply excerpt
	same := cmd.Stdout == cmd.Stderr
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = tee(&reply, cmd.Stdout), tee(&reply, cmd.Stderr), drainWait
	if same {
		cmd.Stderr = cmd.Stdout // One pipe keeps the order of the lines.
	}
	if err := cmd.Start(); err != nil {
		return Result{Outcome: session.Outcome{Err: err}, ExitCode: cannotRun}
	}
	signalled := wait(cmd, signals)
	result := Result{Outcome: session.Outcome{Reply: reply.String()}, ExitCode: ExitCode(cmd.ProcessState)}
	if result.ExitCode != 0 {
		result.Outcome.Err = errors.New(cmd.ProcessState.String())
		if signalled || result.ExitCode == signalBase+int(syscall.SIGINT) {
			result.Outcome.Status = journal.Interrupted
		}
	}
	return result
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
			if s != os.Interrupt || !inForeground() {
				_ = cmd.Process.Signal(s) // It may have just exited.
			}
		}
	}
}

// ExitCode is the status that a shell would report for a finished process.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalBase + int(status.Signal())
	}
	return state.ExitCode()
}
