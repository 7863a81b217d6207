package term

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
	barWidth         = 20
	eraseLine        = "\r" + csi + "K"
)

// Progress is a one-line progress bar. It shows only on a terminal, and only
// once the work has taken a second. It is safe for concurrent use.
type Progress struct {
	out io.Writer // nil if it is no terminal

	mu      sync.Mutex
	next    time.Time // when it may next be drawn
	visible bool
}

// NewProgress returns a bar on out, usually standard error, and starts its
// clock. Pass its Update method to the work, and call Clear afterwards.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{next: time.Now().Add(progressDelay)}
	if takesEscapes(out) {
		p.out = out
	}
	return p
}

// Update reports that done of total units of a stage are done. A total of 0
// is unknown. A finished stage takes the bar away.
func (p *Progress) Update(stage string, done, total int64) {
	if p.out == nil {
		return
	}
	if total > 0 && done >= total {
		p.Clear()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Before(p.next) {
		return
	}
	p.next, p.visible = now.Add(progressInterval), true
	// A line that wrapped could not be erased, so the last column stays free.
	width := max(cmp.Or(Columns(p.out), 80)-1, 1)
	_, _ = io.WriteString(p.out, eraseLine+Line(progressLine(stage, done, total), width)) // The work goes on without a bar.
}

func progressLine(stage string, done, total int64) string {
	if total <= 0 {
		return fmt.Sprintf("%s %d", stage, done)
	}
	share := float64(max(done, 0)) / float64(total)
	bar := strings.Repeat("#", int(share*barWidth))
	return fmt.Sprintf("%s [%-*s] %d%% (%d/%d)", stage, barWidth, bar, int(share*100), done, total)
}

// Clear erases the bar, so that other output can follow. A later Update
// brings it back.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.visible {
		_, _ = io.WriteString(p.out, eraseLine) // The work goes on without a bar.
		p.visible = false
	}
}
