package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// recordings are the snapshots being taken in the background.
type recordings struct {
	mu       sync.Mutex
	pending  map[chan struct{}]bool
	failures []error
}

// maxFailures bounds what a store that is never flushed remembers; all are logged.
const maxFailures = 100

func (s *Store) inBackground(what string, record func() error) {
	r, done := &s.recordings, make(chan struct{})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending = map[chan struct{}]bool{}
	}
	r.pending[done] = true
	go func() {
		defer close(done)
		err := record()
		if err != nil {
			err = fmt.Errorf("cannot record %s: %w", what, err)
			s.warn("%v", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if delete(r.pending, done); err != nil && len(r.failures) < maxFailures {
			r.failures = append(r.failures, err)
		}
	}()
}

// Flush waits for the snapshots that are being taken in the background, and returns
// the failures since the last Flush.
func (s *Store) Flush(ctx context.Context) error {
	r := &s.recordings
	r.mu.Lock()
	pending := slices.Collect(maps.Keys(r.pending))
	r.mu.Unlock()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	err := errors.Join(r.failures...)
	r.failures = nil
	return err
}
