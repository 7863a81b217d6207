package workspace

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/sessgit/sessgit/repo"
)

// Diff is [repo.Repo.Diff] under the files' real paths.
func Diff(r *repo.Repo, from, to Files) iter.Seq2[repo.Change, error] {
	return func(yield func(repo.Change, error) bool) {
		for change, err := range r.Diff(from.Tree, to.Tree) {
			if err != nil {
				yield(repo.Change{}, err)
				return
			}
			change.Path = realPath(change.Path)
			change.From.Name, change.To.Name = realName(change.From.Name), realName(change.To.Name)
			if pairUp(r, from, to, &change) && !yield(change, nil) {
				return
			}
		}
	}
}

// pairUp makes one change of a file that moved to or from its escaped name. It
// completes the half that adds the file, and reports false for the other.
func pairUp(r *repo.Repo, from, to Files, change *repo.Change) bool {
	if _, name := split(change.Path); !fsckReads(name) {
		return true
	}
	if change.To.ID.IsZero() {
		now, err := Lookup(r, to, change.Path)
		return err != nil || now.Mode == repo.ModeTree
	}
	if was, err := Lookup(r, from, change.Path); err == nil && was.Mode != repo.ModeTree {
		change.From = was
	}
	return change.From != change.To
}

// Lookup finds a file or folder by its real path.
func Lookup(r *repo.Repo, f Files, path string) (repo.TreeEntry, error) {
	found := repo.TreeEntry{Mode: repo.ModeTree, ID: f.Tree}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		parent, err := found, repo.ErrNotFound
		if parent.Mode == repo.ModeTree && !strings.HasPrefix(name, escapePrefix) {
			found, err = r.Lookup(parent.ID, name)
		}
		if parent.Mode == repo.ModeTree && errors.Is(err, repo.ErrNotFound) {
			found, err = r.Lookup(parent.ID, storedName(name, true))
		}
		if errors.Is(err, repo.ErrNotFound) {
			err = fmt.Errorf("path %q: %w in this snapshot", path, repo.ErrNotFound)
		}
		if err != nil {
			return repo.TreeEntry{}, err
		}
		found.Name = name
	}
	return found, nil
}

// LookupFile is [Lookup] that returns the zero entry where path is no file or link.
func LookupFile(r *repo.Repo, files Files, path string) (repo.TreeEntry, error) {
	e, err := Lookup(r, files, path)
	if errors.Is(err, repo.ErrNotFound) || e.Mode == repo.ModeTree {
		return repo.TreeEntry{}, nil
	}
	return e, err
}
