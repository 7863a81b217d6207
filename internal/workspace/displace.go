package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
)

// A file that a restore replaces or deletes first loses its name, then is hashed,
// and only then removed. So a program that opens it by name cannot write between
// the check and the removal. A file that fails the check gets its name back.

// writerGrace is how long a whole restore waits, in all, for programs to close
// the files that it has taken from under them. An append takes far less, and a
// program that keeps its file open would take for ever.
const writerGrace = 250 * time.Millisecond

// mayGo is a first look, which spares a file that has plainly changed the move.
func mayGo(path string, old *entry) bool {
	now, err := lstat(path)
	return isGone(err) || err == nil && now.mode == old.mode && now.size == old.size
}

// isStill reports whether a file that has lost its name is the blob id, with the mode m.
func (a *applier) isStill(path string, m mode, id repo.ID) bool {
	if m.isFile() {
		a.awaitWriters(path)
	}
	now, err := lstat(path)
	return err == nil && now.mode == m && hasContent(path, now, id)
}

func (a *applier) awaitWriters(path string) {
	file, err := openSource(path)
	if err != nil {
		return // Nor can it be hashed, so it stays.
	}
	defer file.close()
	const pause = time.Millisecond
	for file.openForWriting() && a.waited.Add(int64(pause)) <= int64(writerGrace) {
		time.Sleep(pause)
	}
}

// delete removes old from the folder, and reports false if it has changed.
func (a *applier) delete(s *site, old *entry) (bool, error) {
	final, aside := filepath.Join(s.at, old.name), filepath.Join(s.at, temporaryName())
	if !mayGo(final, old) {
		return false, nil
	}
	if err := disk.Rename(final, aside); isGone(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if a.isStill(aside, old.mode, old.id) {
		return true, disk.Remove(aside)
	}
	err := disk.RenameNew(aside, final)
	if errors.Is(err, fs.ErrExist) {
		err = a.keepBeside(s, old.name, aside)
	}
	return false, err
}

// replace puts w in place of what the plan found, and reports false if something
// else is there by now.
func (a *applier) replace(s *site, w write) (bool, error) {
	fresh, final := filepath.Join(s.at, temporaryName()), filepath.Join(s.at, w.name)
	if err := a.create(fresh, w.wanted); err != nil {
		return false, discard(fresh, err)
	}
	if w.old == nil {
		return giveName(fresh, final)
	}
	made, err := lstat(fresh)
	if err != nil || !mayGo(final, w.old) {
		return false, discard(fresh, err)
	}
	switch err := disk.Exchange(fresh, final); {
	case err == nil:
		return a.keepExchange(s, w, made, fresh)
	case !isGone(err) && !errors.Is(err, errors.ErrUnsupported):
		return false, discard(fresh, err)
	}
	if gone, err := a.delete(s, w.old); !gone || err != nil {
		return false, discard(fresh, err)
	}
	return giveName(fresh, final)
}

// keepExchange removes the old file, which an exchange has put aside, or takes the
// exchange back. made is the new file's stamp.
func (a *applier) keepExchange(s *site, w write, made stamp, aside string) (bool, error) {
	if a.isStill(aside, w.old.mode, w.old.id) {
		return true, disk.Remove(aside)
	}
	if disk.Exchange(aside, filepath.Join(s.at, w.name)) == nil && a.isStill(aside, made.mode, w.id) {
		return false, disk.Remove(aside)
	}
	return false, a.keepBeside(s, w.name, aside)
}

// keepBeside gives a name of its own to one of two versions of a file, both of
// which were written to while the restore swapped them.
func (a *applier) keepBeside(s *site, name, aside string) error {
	other := fmt.Sprintf("%.50s.kept-%.6s", name, rand.Text())
	a.keep(join(s.path, other), ReasonChanged)
	return disk.RenameNew(aside, filepath.Join(s.at, other))
}

// giveName reports false, and removes the fresh file, if the name is taken.
func giveName(fresh, final string) (bool, error) {
	switch err := disk.RenameNew(fresh, final); {
	case errors.Is(err, fs.ErrExist):
		return false, discard(fresh, nil)
	case err != nil:
		return false, discard(fresh, err)
	}
	return true, nil
}

// discard removes a file that the restore made, and returns the failure that led
// to that, if there was one.
func discard(fresh string, cause error) error {
	if err := disk.Remove(fresh); cause == nil {
		return err
	}
	return cause
}
