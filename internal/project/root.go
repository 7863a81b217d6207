// Package project ties folders to stores: where a workspace's root is, which store
// it records in, and what the store keeps about it outside git.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/usergit"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// Root returns the real path of the workspace that dir belongs to. Looking upward
// and stopping below the home folder, that is the nearest folder that holds
// .sessgit or is a linked git worktree; else the nearest that holds .git; else dir.
func Root(dir string) (string, error) {
	dir, err := Folder(dir)
	if err != nil {
		return "", err
	}
	home, checkout := homeDir(), ""
	for at := dir; at != home && at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Lstat(filepath.Join(at, markerDir)); err == nil && info.IsDir() {
			return at, nil
		}
		marked, byLink := usergit.Marked(at)
		if !marked {
			continue
		}
		if byLink && mainCheckout(at) != at {
			return at, nil
		}
		if checkout == "" {
			checkout = at
		}
	}
	if checkout != "" {
		return checkout, nil
	}
	return dir, nil
}

// Folder returns the real path of a folder that exists.
func Folder(dir string) (string, error) {
	info, err := os.Stat(filepath.Clean(dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", problem.New(repo.ErrNotFound, "folder %s does not exist: create it, or name another", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", problem.New(journal.ErrInvalid, "%s is not a folder: name a folder", dir)
	}
	return RealPath(dir), nil
}

// Gone reports whether no folder is at dir any more. One that only cannot be reached is an error.
func Gone(dir string) (bool, error) {
	info, err := os.Stat(dir)
	if disk.IsMissing(err) {
		return true, nil
	}
	return err == nil && !info.IsDir(), err
}

// IsEmpty reports whether a folder is missing, or holds nothing but sessgit's marker.
func IsEmpty(dir string) (bool, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return len(entries) == 0 || len(entries) == 1 && entries[0].Name() == markerDir, nil
}

// RealPath makes path absolute and resolves the links in as much of it as exists.
func RealPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// CheckRoot refuses a folder that must not be a workspace of the store.
func CheckRoot(root, store string) error {
	switch {
	case root == filepath.Dir(root):
		return problem.New(journal.ErrInvalid, "%s is the file system's root, too much to record: go to a project folder, or name one with -C", root)
	case root == homeDir():
		return problem.New(journal.ErrInvalid, "%s is your home folder, which holds private files and the stores: go to a project folder, or name one with -C", root)
	}
	for _, dir := range Excluded(store) {
		if rel, err := filepath.Rel(dir, root); err == nil && filepath.IsLocal(rel) {
			return problem.New(journal.ErrInvalid, "%s is inside a sessgit store: go to a project folder, or name one with -C", root)
		}
	}
	return nil
}

// Excluded lists the folders that a capture or restore must stay out of.
func Excluded(store string) []string {
	dirs := []string{RealPath(store)}
	if data, err := DataDir(); err == nil {
		dirs = append(dirs, data)
	}
	return dirs
}

func homeDir() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return RealPath(home)
}

// mainCheckout returns the folder that a linked git worktree belongs to, and any
// other root as it is.
func mainCheckout(root string) string {
	if c := usergit.At(root); c.Linked() {
		return RealPath(c.Main())
	}
	return root
}
