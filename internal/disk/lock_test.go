package disk

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOnlySharedLocksGoTogether(t *testing.T) {
	for _, first := range []LockMode{Exclusive, Shared} {
		for _, second := range []LockMode{Exclusive, Shared} {
			path := filepath.Join(t.TempDir(), "new folder", "lock")
			a, err := Acquire(t.Context(), path, first, 0)
			must(t, err)
			b, err := Acquire(t.Context(), path, second, time.Millisecond)
			if first == Shared && second == Shared {
				must(t, err)
			} else if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), path) {
				t.Errorf("shared %t, then shared %t: got %v", first, second, err)
			}
			a.Release()
			b.Release()
		}
	}
}

func TestAcquireWaitsForTheHolderOrTheContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	holder, err := Acquire(t.Context(), path, Exclusive, 0)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := Acquire(ctx, path, Exclusive, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(5*time.Millisecond, holder.Release)
	next, err := Acquire(t.Context(), path, Exclusive, time.Minute)
	must(t, err)
	next.Release()
}

func TestHeldSeesOnlyALiveExclusiveLock(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "lock")
	if Held(path) || summarise(t, dir) != "" {
		t.Error("a missing lock is held, or was created")
	}
	for _, mode := range []LockMode{Exclusive, Shared} {
		lock, err := Acquire(t.Context(), path, mode, 0)
		must(t, err)
		held := Held(path)
		lock.Release()
		lock.Release()
		if held != (mode == Exclusive) || Held(path) {
			t.Errorf("shared %t: held %t, then %t", mode, held, Held(path))
		}
	}
}
