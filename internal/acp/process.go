package acp

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/sessgit/sessgit/internal/proc"
)

// grace is how long each step of a shutdown waits before the next, harder one.
const grace = time.Second

// Marker is set in an agent's environment, so that its hooks do not record each
// turn a second time.
const Marker = "SESSGIT_ACP"

// process is a running agent.
type process struct {
	in  io.WriteCloser
	out io.ReadCloser // ends soon after the agent does
	// stop waits briefly for the agent, ends its process group, and says how it ended.
	stop func() string
}

func startProcess(h Harness, log io.Writer) (process, error) {
	// Unlike StdoutPipe, a pipe of our own can be read to its end after Wait.
	out, theirs, err := os.Pipe()
	if err != nil {
		return process{}, err
	}
	defer theirs.Close()
	cmd := exec.Command(h.Command[0], h.Command[1:]...) //nolint:forbidigo // the agent
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, log, grace
	cmd.Env = append(os.Environ(), Marker+"=1")
	proc.OwnGroup(cmd)
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = out.Close() // Nothing was read from it.
		return process{}, fmt.Errorf("cannot start the agent %s: %w: check its command, or give its full path", h.label(), err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The status is in ProcessState.
		proc.KillGroup(cmd.Process)
		// A child that left the group may hold the pipe open for good.
		_ = out.SetReadDeadline(time.Now().Add(5 * grace))
	}()
	stop := func() string {
		for _, end := range []func(*os.Process){proc.TerminateGroup, proc.KillGroup} {
			if !closesWithin(exited, grace) {
				end(cmd.Process)
			}
		}
		<-exited
		return cmd.ProcessState.String()
	}
	return process{in: in, out: out, stop: stop}, nil
}

func closesWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
