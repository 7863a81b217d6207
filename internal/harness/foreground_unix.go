//go:build unix

package harness

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether a terminal sends its Ctrl-C to this process's group.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && group == own
}
