package workspace

import (
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/sessgit/sessgit/repo"
)

// mode is a Unix file mode: the type and the twelve permission bits.
type mode uint32

const (
	typeMask    mode = 0o170000
	typeFolder  mode = 0o040000
	typeFile    mode = 0o100000
	typeSymlink mode = 0o120000
	permMask    mode = 0o7777
	ownerWrite  mode = 0o200
	ownerExec   mode = 0o100
)

func (m mode) isFolder() bool  { return m&typeMask == typeFolder }
func (m mode) isFile() bool    { return m&typeMask == typeFile }
func (m mode) isSymlink() bool { return m&typeMask == typeSymlink }
func (m mode) perm() mode      { return m & permMask }

// git returns the mode that a tree gives m.
func (m mode) git() repo.Mode {
	switch {
	case m.isFolder():
		return repo.ModeTree
	case m.isSymlink():
		return repo.ModeSymlink
	case m&ownerExec != 0:
		return repo.ModeExecutable
	}
	return repo.ModeFile
}

// forChmod returns the permission bits in package os's form.
func (m mode) forChmod() fs.FileMode {
	out := fs.FileMode(m & 0o777)
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if m&(0o1000<<i) != 0 {
			out |= bit
		}
	}
	return out
}

// stamp is the part of a stat that shows whether a file changed.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
	mode               mode
	linked             bool // a file with other names, through which it may be written
}

// How far a file's time may lag the clock: the kernel's tick, or the step of a
// file system that keeps whole seconds (two on FAT).
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

func (s stamp) coarse() bool { return s.ctime%int64(time.Second) == 0 }

// settled reports whether every write after now must give another stamp. Until
// then an edit of the same size can land in the same tick and go unseen.
func (s stamp) settled(now time.Time) bool {
	tick := fineTick
	if s.coarse() {
		tick = coarseTick
	}
	return s.ctime < now.Add(-tick).UnixNano()
}

// isGone reports whether err says that a path no longer exists.
func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// reasonFor turns a failure to read a path into a reason to leave it out. Where
// the process is at fault and not the path, the error stands.
func reasonFor(err error) (reason, error) {
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOMEM):
		return skipUnreadable, err
	case isGone(err):
		return vanished, nil
	case errors.Is(err, syscall.ELOOP), errors.Is(err, errChanging):
		return skipChanging, nil
	}
	return skipUnreadable, nil
}
