//go:build unix

package disk

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// inheritable trades lock for one on a file that can be handed on. It returns no
// share if another process came between the two.
func inheritable(lock *Lock, path string) (share func(*exec.Cmd), release func(), err error) {
	lock.Release()
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = f.Close() // It was only locked.
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = nil
		}
		return nil, nil, err
	}
	return func(cmd *exec.Cmd) { cmd.ExtraFiles = append(cmd.ExtraFiles, f) }, func() { _ = f.Close() }, nil // It was only locked.
}
