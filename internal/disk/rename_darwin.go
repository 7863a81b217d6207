package disk

import "golang.org/x/sys/unix"

// A file system that lacks a flag gives ENOTSUP, which is [errors.ErrUnsupported].

func renameNew(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func exchange(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_SWAP) }
