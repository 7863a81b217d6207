package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrBusy is returned when a lock stays with its holder for the whole wait.
var ErrBusy = errors.New("locked by another process")

// LockMode says whether a lock has one holder or many.
type LockMode bool

// The modes of a lock.
const (
	Exclusive LockMode = false
	Shared    LockMode = true
)

// Lock is a held flock. It dies with its process, and excludes other goroutines
// as it does other processes.
type Lock struct{ file *flock.Flock }

// Acquire locks path, making the file and its folder if needed. It gives up with
// [ErrBusy] after wait; a wait of zero tries once.
func Acquire(ctx context.Context, path string, mode LockMode, wait time.Duration) (*Lock, error) {
	file := flock.New(path)
	try := file.TryLock
	if mode == Shared {
		try = file.TryRLock
	}
	deadline := time.Now().Add(wait)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		held, err := try()
		if errors.Is(err, fs.ErrNotExist) {
			if err = EnsureDir(filepath.Dir(path)); err == nil {
				held, err = try()
			}
		}
		switch {
		case err != nil:
			return nil, err
		case held:
			return &Lock{file}, nil
		case !time.Now().Before(deadline):
			return nil, fmt.Errorf("%s is %w: wait for it to finish, then try again", path, ErrBusy)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Release gives the lock up. It does nothing on a nil or released lock.
func (l *Lock) Release() {
	if l != nil {
		_ = l.file.Unlock() // Closing the file frees the lock whatever is reported.
	}
}

// Held reports whether someone holds path exclusively. It creates nothing.
func Held(path string) bool {
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := file.TryRLock()
	_ = file.Unlock() // As in Release.
	return err == nil && !free
}
