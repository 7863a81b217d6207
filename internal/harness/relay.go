package harness

import (
	"errors"
	"io"
	"os"
	"time"
)

const (
	// drainWait is how long output is still waited for after the program has exited.
	// A server that it left running keeps the pipe open for good.
	drainWait = 500 * time.Millisecond
	// maxPipe is the most that a pipe holds.
	maxPipe = 1 << 20
)

// relay copies one pipe of a program's output. Unlike exec.Cmd.WaitDelay, it gives
// up on a pipe that stays open without losing what a slow reader has yet to take.
type relay struct {
	r, w *os.File
	done chan struct{}
}

func startRelay(to io.Writer) (*relay, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &relay{r: r, w: w, done: make(chan struct{})}
	go p.copy(to)
	return p, nil
}

// copy closes the pipe if its reader has gone, so the program gets SIGPIPE as it would without us.
func (p *relay) copy(to io.Writer) {
	defer close(p.done)
	defer p.r.Close()
	if _, err := io.Copy(to, p.r); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	_ = p.r.SetReadDeadline(time.Now().Add(drainWait))
	rest := make([]byte, maxPipe)
	n, _ := p.r.Read(rest)
	_, _ = to.Write(rest[:n])
}

// finish returns once all that the program wrote before it exited has been passed on.
func (p *relay) finish() {
	_ = p.w.Close()
	_ = p.r.SetReadDeadline(time.Now().Add(drainWait)) // It fails if the copy is over.
	<-p.done
}
