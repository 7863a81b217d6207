package workspace

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxWorkers bounds the memory held in buffers and compressors.
const maxWorkers = 16

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// forEach runs do on all cores for each item, and stops at the first error. Each
// goroutine passes its own scratch value.
func forEach[Item, Scratch any](ctx context.Context, items []Item, do func(item *Item, scratch *Scratch) error) error {
	group, stop := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(workers(), len(items)) {
		group.Go(func() error {
			var scratch Scratch
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				if stop.Err() != nil {
					return context.Cause(stop)
				}
				if err := do(&items[i], &scratch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// workStack hands out folders to goroutines that add more as they go.
type workStack struct {
	mu    sync.Mutex
	ready sync.Cond
	items []*folder
	busy  int
	err   error
}

// drain visits root and whatever the visits return, on all cores.
func drain(root *folder, visit func(f *folder, scratch *[]entry) ([]*folder, error)) error {
	s := &workStack{items: []*folder{root}}
	s.ready.L = &s.mu
	var group sync.WaitGroup
	for range workers() {
		group.Go(func() {
			var scratch []entry
			for f := s.take(); f != nil; f = s.take() {
				s.finish(visit(f, &scratch))
			}
		})
	}
	group.Wait()
	return s.err
}

func (s *workStack) take() *folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.items) == 0 && s.busy > 0 && s.err == nil {
		s.ready.Wait()
	}
	if len(s.items) == 0 || s.err != nil {
		return nil
	}
	last := len(s.items) - 1
	f := s.items[last]
	s.items = s.items[:last]
	s.busy++
	return f
}

func (s *workStack) finish(more []*folder, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, more...)
	s.busy--
	if s.err == nil {
		s.err = err
	}
	s.ready.Broadcast()
}

const progressInterval = 50 * time.Millisecond

// meter feeds a [Progress] from many goroutines.
type meter struct {
	mu          sync.Mutex
	report      Progress
	stage       string
	done, total int64
	last        time.Time
}

func (w *Workspace) meter(stage string, total int) *meter {
	return &meter{report: w.Progress, stage: stage, total: int64(total)}
}

func (m *meter) add(n int) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += int64(n)
	if m.done == m.total || time.Since(m.last) >= progressInterval {
		m.last = time.Now()
		m.report(m.stage, m.done, m.total)
	}
}
