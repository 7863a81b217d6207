//go:build unix && !(linux && (amd64 || arm64))

package workspace

import "golang.org/x/sys/unix"

func lstatAt(dir int, name string, st *unix.Stat_t) error {
	return unix.Fstatat(dir, name, st, unix.AT_SYMLINK_NOFOLLOW)
}

const handleFlags = unix.O_RDONLY
