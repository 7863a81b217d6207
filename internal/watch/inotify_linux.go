package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// folderEvents has IN_CLOSE_WRITE for writes through a memory map, which raise
// nothing until the last mapping of the file goes.
const folderEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

var (
	errWatchLimit = errors.New("there are more folders than the system lets you watch: raise fs.inotify.max_user_watches with sysctl")
	errRemote     = errors.New("this kind of file system does not report every change")
)

// descriptor names one watch.
type descriptor int32

type event struct {
	watch descriptor
	mask  uint32
	name  []byte // valid during the call that is given the event
}

// inotify is one queue of events.
type inotify struct {
	file   *os.File // lets a goroutine wait for events
	fd     int
	mounts int // /proc/self/mounts, which polls as urgent after a mount or unmount
	buffer []byte
	add    func(fd int, path string, mask uint32) (int, error)
}

func newInotify() (*inotify, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot use inotify (%w): raise fs.inotify.max_user_instances with sysctl", err)
	}
	file := os.NewFile(uintptr(fd), "inotify")
	mounts, err := unix.Open("/proc/self/mounts", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read /proc/self/mounts (%w): mount /proc", err), file.Close())
	}
	return &inotify{file, fd, mounts, make([]byte, 64<<10), unix.InotifyAddWatch}, nil
}

func (n *inotify) close() {
	_ = n.file.Close() // Both were only read.
	_ = unix.Close(n.mounts)
}

func (n *inotify) watch(path string, mask uint32) (descriptor, error) {
	wd, err := n.add(n.fd, path, mask)
	if errors.Is(err, unix.ENOSPC) {
		err = errWatchLimit
	}
	return descriptor(wd), err
}

// unwatch queues an IN_IGNORED event, unless the kernel has ended the watch itself.
func (n *inotify) unwatch(wd descriptor) { _, _ = unix.InotifyRmWatch(n.fd, uint32(wd)) }

// isLocal reports whether every change to a folder passes through this kernel.
// On network and FUSE file systems it need not.
func isLocal(path string) bool {
	const zfsMagic = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

// remounted reports whether anything was mounted or unmounted since the last call.
func (n *inotify) remounted() bool {
	fds := []unix.PollFd{{Fd: int32(n.mounts), Events: unix.POLLPRI}}
	for {
		if ready, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			return err != nil || ready > 0
		}
	}
}

// read hands over one buffer of events, and reports false if none was waiting.
func (n *inotify) read(handle func(event)) bool {
	size, err := unix.Read(n.fd, n.buffer)
	if err != nil {
		return errors.Is(err, unix.EINTR)
	}
	order := binary.NativeEndian
	for b := n.buffer[:size]; len(b) >= unix.SizeofInotifyEvent; {
		end := unix.SizeofInotifyEvent + int(order.Uint32(b[12:]))
		name := bytes.TrimRight(b[unix.SizeofInotifyEvent:end], "\x00")
		handle(event{descriptor(order.Uint32(b)), order.Uint32(b[4:]), name})
		b = b[end:]
	}
	return size > 0
}

// await blocks until an event is waiting. It reports whether more wait than one
// read takes, and fails once n is closed.
func (n *inotify) await() (backlog bool, err error) {
	raw, err := n.file.SyscallConn()
	if err != nil {
		return false, err
	}
	err = raw.Read(func(fd uintptr) bool {
		waiting, err := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
		backlog = int(waiting) > len(n.buffer)
		return err != nil || waiting > 0
	})
	return backlog, err
}
