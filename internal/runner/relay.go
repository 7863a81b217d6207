package runner

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/sessgit/sessgit/internal/proc"
)

const (
	// drainWait is how long output is still waited for after the program has exited.
	// A server that it left running keeps the pipe open for good.
	drainWait = 500 * time.Millisecond
	// maxPipe is the most that a pipe holds.
	maxPipe = 1 << 20
)

// relay copies one pipe of a program's output. Unlike exec.Cmd.WaitDelay, it gives
// up on a pipe that stays open without losing what a slow reader has yet to take,
// and without breaking the pipe under whatever still writes to it.
type relay struct {
	r, w *os.File
	done chan error // why the pipe could not be kept open for its last writers
}

func startRelay(to io.Writer) (*relay, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &relay{r: r, w: w, done: make(chan error, 1)}
	go func() { p.done <- p.copy(to) }()
	return p, nil
}

// copy closes the pipe if its reader has gone, so the program gets SIGPIPE as it would without us.
func (p *relay) copy(to io.Writer) error {
	defer p.r.Close()
	if _, err := io.Copy(to, p.r); !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	if err := p.r.SetReadDeadline(time.Now().Add(drainWait)); err != nil {
		return err
	}
	rest := make([]byte, maxPipe)
	n, err := p.r.Read(rest)
	if errors.Is(err, io.EOF) {
		return nil
	}
	_, _ = to.Write(rest[:n]) // The reply has it, even if the reader has gone.
	// What comes later cannot be passed on: whoever reads our output would wait for its end.
	return proc.KeepDraining(p.r)
}

// finishRelays returns once all that the program wrote before it exited has been passed on.
func finishRelays(relays []*relay) (err error) {
	for _, p := range relays {
		_ = p.w.Close()                                    // Nothing was written through it.
		_ = p.r.SetReadDeadline(time.Now().Add(drainWait)) // It fails if the copy is over.
	}
	for _, p := range relays {
		err = errors.Join(err, <-p.done)
	}
	return err
}
