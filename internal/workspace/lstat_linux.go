//go:build linux && (amd64 || arm64)

package workspace

import (
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// lstatAt is the call that a scan makes for every file. Unlike [unix.Fstatat], it
// allocates nothing.
func lstatAt(dir int, name string, st *unix.Stat_t) error {
	var terminated [128]byte
	if len(name) >= len(terminated) || strings.IndexByte(name, 0) >= 0 {
		return unix.Fstatat(dir, name, st, unix.AT_SYMLINK_NOFOLLOW)
	}
	copy(terminated[:], name)
	_, _, errno := syscall.Syscall6(unix.SYS_NEWFSTATAT, uintptr(dir), uintptr(unsafe.Pointer(&terminated)),
		uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// handleFlags opens a folder only to look names up in it, which costs half as much.
const handleFlags = unix.O_PATH
