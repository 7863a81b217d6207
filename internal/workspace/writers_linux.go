package workspace

import (
	"errors"

	"golang.org/x/sys/unix"
)

// openForWriting reports whether some process may still write to the file. The
// kernel refuses a read lease just then. Closing the file gives the lease up.
func (s source) openForWriting() bool {
	_, err := unix.FcntlInt(uintptr(s), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
