package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

func renameNew(from, to string) error { return renameWith(from, to, unix.RENAME_NOREPLACE) }

func exchange(from, to string) error { return renameWith(from, to, unix.RENAME_EXCHANGE) }

func renameWith(from, to string, flag uint) error {
	for {
		switch err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flag); {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EINVAL): // The file system does not know the flag.
			return errors.ErrUnsupported
		default:
			return err
		}
	}
}
