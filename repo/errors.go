package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/sessgit/sessgit/internal/disk"
)

var (
	// ErrNotFound is returned for a store, ref, path or id prefix that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrDamaged is returned when an object asked for by id is missing or
	// corrupt, or a ref is unreadable.
	ErrDamaged = errors.New("damaged")
	// ErrConflict is returned when a ref does not have the value that an update expects.
	ErrConflict = errors.New("changed by another writer")
	// ErrBusy is returned when a lock stays with its holder for the whole wait.
	ErrBusy = disk.ErrBusy
)

func damaged(thing string, cause error) error {
	return fmt.Errorf("%s is %w (%s): run sessgit verify", thing, ErrDamaged, cause.Error())
}

// unreadable reports a failed read of an object. A refusal by the system, such
// as a lack of permission, says nothing about the object and is not damage.
func unreadable(id ID, cause error) error {
	if _, ok := errors.AsType[*fs.PathError](cause); ok && !absent(cause) {
		return fmt.Errorf("read object %s: %w", id, cause)
	}
	return damaged("object "+id.String(), cause)
}

// absent reports whether err means that there is no file at a path.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
}
