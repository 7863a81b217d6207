package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
)

// recordings are the snapshots being taken in the background.
type recordings struct {
	mu       sync.Mutex
	pending  map[chan struct{}]string // the workspace that each captures
	failures []error
}

// maxFailures bounds what a store that is never flushed remembers; all are logged.
const maxFailures = 100

func (s *Store) inBackground(root, what string, record func() error) {
	r, done := &s.recordings, make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending = map[chan struct{}]string{}
	}
	r.pending[done] = root
	go func() {
		defer close(done)
		err := record()
		if err != nil {
			err = fmt.Errorf("cannot record %s: %w", what, err)
			s.warn("%v", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.pending, done)
		if err != nil && len(r.failures) < maxFailures {
			r.failures = append(r.failures, err)
		}
	}()
}

// Flush waits for the snapshots that are being taken in the background, and returns
// the failures since the last Flush.
func (s *Store) Flush(ctx context.Context) error {
	r := &s.recordings
	if err := r.await(ctx, func(string) bool { return true }); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	err := errors.Join(r.failures...)
	r.failures = nil
	return err
}

// await waits for the pending recordings of the workspaces that match.
func (r *recordings) await(ctx context.Context, match func(root string) bool) error {
	r.mu.Lock()
	pending := maps.Clone(r.pending)
	r.mu.Unlock()
	for done, root := range pending {
		if !match(root) {
			continue
		}
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
