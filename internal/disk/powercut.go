//go:build faults

package disk

// A power cut is staged as the worst that POSIX allows. A file goes back to its
// content at its last Sync. Each name in a folder goes back to what it named at
// that folder's last SyncDir. Neither sync implies the other, and the two folders
// of a rename count apart. What the process found on disk, what it changed
// without this package, and permissions are taken as synced.
//
// Files and folders are followed by identity, not by path, since both get renamed.
// Each file that may have to come back has a hard link in a stash under TMPDIR, so
// it comes back as the same inode. TMPDIR must therefore be on the same file
// system, and link counts are one higher while the process lives.

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// node is a file, folder or symlink.
type node struct {
	info fs.FileInfo
	path string // a file's link in the stash; a folder's place now, or "" once removed

	target string           // of a symlink
	dirty  bool             // a file has changed since its last sync
	synced []byte           // and held this then
	was    map[string]*node // a folder's names changed since its last sync; nil: was free
}

// unsynced remembers enough to take back what has not been synced.
type unsynced struct {
	losesNames bool
	nodes      []*node
	stash      string // made on first use
	stashed    int
}

// track carries out a change, noting what it replaces.
func (u *unsynced) track(c change, apply func() error) error {
	if !u.losesNames && c.file == nil {
		return apply()
	}
	switch c.verb {
	case verbOpen:
		u.beforeOpen(c)
	case verbWrite, verbTruncate:
		u.openFile(c.file).keepContent()
	case verbLink, verbSymlink, verbMkdir:
		u.keepName(realPath(c.path))
	case verbRename:
		return u.rename(realPath(c.from), realPath(c.path), apply)
	case verbRemove:
		return u.remove(realPath(c.path), apply)
	}
	if err := apply(); err != nil {
		return err
	}
	switch c.verb {
	case verbOpen:
		u.at(resolve(c.path)) // Later the file may have another name, or none.
	case verbSync:
		n := u.openFile(c.file)
		n.dirty, n.synced = false, nil
	case verbSyncDir:
		clear(u.at(resolve(c.path)).was)
	}
	return nil
}

func (u *unsynced) beforeOpen(c change) {
	path := resolve(c.path)
	u.keepName(path)
	if n := u.at(path); n != nil && c.flag&os.O_TRUNC != 0 {
		n.keepContent()
	}
}

func (u *unsynced) rename(from, to string, apply func() error) error {
	u.keepName(from)
	u.keepName(to)
	err := apply()
	if err == nil {
		u.moved(from, to)
	}
	return err
}

// remove also covers a RemoveAll that fails half way.
func (u *unsynced) remove(root string, apply func() error) error {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		u.keepName(path)
		return nil
	})
	err := apply()
	for _, n := range u.nodes {
		if n.info.IsDir() && within(n.path, root) && lstat(n.path) == nil {
			n.path = ""
		}
	}
	return err
}

// keepName notes what path names, unless that is known since the last sync.
func (u *unsynced) keepName(path string) {
	if !u.losesNames {
		return
	}
	dir, name := u.at(filepath.Dir(path)), filepath.Base(path)
	if dir == nil || !dir.info.IsDir() {
		return // The change is about to fail.
	}
	if _, known := dir.was[name]; !known {
		dir.was[name] = u.at(path)
	}
}

func (n *node) keepContent() {
	if !n.dirty && n.info.Mode().IsRegular() {
		defer unlock(n.path, 0o400)()
		content, err := os.ReadFile(n.path)
		check(err)
		n.dirty, n.synced = true, content
	}
}

// at returns the node that a real path names now, or nil.
func (u *unsynced) at(path string) *node {
	info := lstat(path)
	if info == nil {
		return nil
	}
	if n := u.find(info); n != nil {
		return n
	}
	n := &node{info: info}
	switch info.Mode().Type() {
	case fs.ModeSymlink: // Not every system can link to one, and its identity does not matter.
		var err error
		n.target, err = os.Readlink(path)
		check(err)
		return n
	case fs.ModeDir:
		n.path, n.was = path, map[string]*node{}
	default:
		n.path = u.stashPath()
		check(os.Link(path, n.path))
	}
	u.nodes = append(u.nodes, n)
	return n
}

func (u *unsynced) openFile(f *File) *node {
	if info, err := f.Stat(); err == nil {
		return u.find(info)
	}
	return &node{dirty: true} // It is closed, so the change is about to fail.
}

// find passes over removed folders, whose inode numbers may be in use again.
func (u *unsynced) find(info fs.FileInfo) *node {
	for _, n := range u.nodes {
		if n.path != "" && n.info.IsDir() == info.IsDir() && os.SameFile(n.info, info) {
			return n
		}
	}
	return nil
}

// moved keeps the paths of folders true after a rename.
func (u *unsynced) moved(from, to string) {
	for _, n := range u.nodes {
		if n.info.IsDir() && within(n.path, from) {
			n.path = to + n.path[len(from):]
		}
	}
}

// lose puts the disk back to what was synced.
func (u *unsynced) lose() {
	var folders []*node
	for _, n := range u.nodes {
		if n.path == "" {
			n.path = u.stashPath()
			check(os.Mkdir(n.path, 0o700))
			check(os.Chmod(n.path, n.info.Mode()))
		}
		if n.dirty {
			relock := unlock(n.path, 0o200)
			check(os.WriteFile(n.path, n.synced, 0))
			relock()
		}
		if len(n.was) > 0 {
			folders = append(folders, n)
		}
	}
	// Every changed name is cleared before any is filled, as folders may have swapped.
	for _, dir := range folders {
		for name, was := range dir.was {
			if path := filepath.Join(dir.path, name); u.at(path) == was {
				delete(dir.was, name)
			} else if lstat(path) != nil {
				u.move(path, u.stashPath())
			}
		}
	}
	for _, dir := range folders {
		for name, was := range dir.was {
			u.putBack(was, filepath.Join(dir.path, name))
		}
	}
}

func (u *unsynced) putBack(n *node, path string) {
	switch {
	case n == nil || lstat(filepath.Dir(path)) == nil:
	case n.info.IsDir():
		if within(n.path, u.stash) { // Otherwise its new name was synced, and a folder has only one.
			u.move(n.path, path)
		}
	case n.target != "":
		defer unlock(filepath.Dir(path), 0o700)()
		check(os.Symlink(n.target, path))
	default:
		defer unlock(filepath.Dir(path), 0o700)()
		check(os.Link(n.path, path))
	}
}

func (u *unsynced) move(from, to string) {
	defer unlock(filepath.Dir(from), 0o700)()
	defer unlock(filepath.Dir(to), 0o700)()
	if info := lstat(from); info != nil && info.IsDir() { // Moving a folder writes its "..".
		check(os.Chmod(from, 0o700))
		defer func() { check(os.Chmod(to, info.Mode())) }()
	}
	check(os.Rename(from, to))
	u.moved(from, to)
}

func (u *unsynced) stashPath() string {
	if u.stash == "" {
		dir, err := os.MkdirTemp("", "sessgit-power-cut")
		check(err)
		u.stash = resolve(dir)
	}
	u.stashed++
	return filepath.Join(u.stash, strconv.Itoa(u.stashed))
}

func (u *unsynced) discard() {
	_ = filepath.WalkDir(u.stash, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			unlock(path, 0o700)
		}
		return nil
	})
	check(os.RemoveAll(u.stash))
	*u = unsynced{losesNames: u.losesNames}
}

// unlock gives the owner the permissions in need, until relock is called.
func unlock(path string, need fs.FileMode) (relock func()) {
	info := lstat(path)
	if info == nil || info.Mode()&need == need {
		return func() {}
	}
	check(os.Chmod(path, info.Mode()|need))
	return func() { check(os.Chmod(path, info.Mode())) }
}

func lstat(path string) fs.FileInfo {
	info, _ := os.Lstat(path)
	return info
}

func within(path, root string) bool {
	return root != "" && (path == root || strings.HasPrefix(path, root+string(filepath.Separator)))
}

// realPath is the absolute path, with symlinks resolved in all but its last name.
func realPath(path string) string {
	path, err := filepath.Abs(path)
	check(err)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// resolve is realPath that follows the last name too.
func resolve(path string) string {
	path = realPath(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
