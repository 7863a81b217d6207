package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/repo"
)

// Edit sets a real path to an entry, whose name is not used. The zero Entry
// removes the path, with all below it.
type Edit struct {
	Path  string
	Entry repo.TreeEntry
}

// Rewrite returns base with the edits applied and the manifest kept in step.
// Removals come first, and a folder goes with its last file. The entries' objects
// must be in b or its store.
func Rewrite(b *repo.Batch, base Files, edits []Edit) (Files, error) {
	if len(edits) == 0 {
		return base, nil
	}
	for _, edit := range edits {
		if err := checkPath(edit.Path); err != nil {
			return Files{}, err
		}
	}
	w := rewriter{batch: b, repo: b.Repo(), fates: map[string]fate{}}
	m, err := ReadManifest(w.repo, base)
	if err != nil {
		return Files{}, err
	}
	tree, err := w.rewrite("", base.Tree, edits)
	if err != nil {
		return Files{}, err
	}
	if tree.IsZero() && base.Tree.IsZero() {
		return base, nil // No record of files must not become a record of no files.
	}
	if tree, err = rootTree(b, tree); err != nil {
		return Files{}, err
	}
	w.update(m)
	manifest, err := m.Write(b)
	return Files{tree, manifest}, err
}

// fate is what a rewrite did to a path.
type fate struct {
	mode     repo.Mode // 0 if the tree no longer has it
	escaped  bool
	replaced bool // an edit named it, so nothing that was below it is left
	retyped  bool // it was a file and is a folder, or the reverse
}

type rewriter struct {
	batch *repo.Batch
	repo  *repo.Repo
	fates map[string]fate
}

// rewrite applies edits, whose paths are relative to dir. It returns the zero id
// for a folder that is left with nothing.
func (w *rewriter) rewrite(dir string, tree repo.ID, edits []Edit) (repo.ID, error) {
	stored, err := w.repo.Tree(tree)
	if err != nil {
		return repo.ID{}, err
	}
	entries := make(map[string]repo.TreeEntry, len(stored))
	for _, e := range stored {
		entries[realName(e.Name)] = e
	}
	byName := map[string][]Edit{}
	for _, edit := range edits {
		name, rest, _ := strings.Cut(edit.Path, "/")
		byName[name] = append(byName[name], Edit{rest, edit.Entry})
	}
	for name, edits := range byName {
		if entries[name], err = w.edit(dir, name, entries[name], edits); err != nil {
			return repo.ID{}, err
		}
	}
	maps.DeleteFunc(entries, func(_ string, e repo.TreeEntry) bool { return e.ID.IsZero() })
	if len(entries) == 0 {
		return repo.ID{}, nil
	}
	return w.batch.Tree(slices.Collect(maps.Values(entries)))
}

// edit applies to one entry the edits of itself (an empty path) and below it.
func (w *rewriter) edit(dir, name string, old repo.TreeEntry, edits []Edit) (repo.TreeEntry, error) {
	path, e, replaced := join(dir, name), old, false
	var below []Edit
	for _, edit := range edits {
		switch {
		case edit.Path != "":
			below = append(below, edit)
		case !replaced || !edit.Entry.ID.IsZero():
			e, replaced = edit.Entry, true
		}
	}
	adds := slices.ContainsFunc(below, func(edit Edit) bool { return !edit.Entry.ID.IsZero() })
	if !e.ID.IsZero() && e.Mode != repo.ModeTree && adds {
		if replaced {
			return e, fmt.Errorf("%q cannot be both a file and a folder", path)
		}
		e = repo.TreeEntry{}
	}
	var err error
	if len(below) > 0 && (e.ID.IsZero() || e.Mode == repo.ModeTree) {
		e.Mode = repo.ModeTree
		if e.ID, err = w.rewrite(path, e.ID, below); err != nil {
			return e, err
		}
	}
	f := fate{replaced: replaced}
	if !e.ID.IsZero() {
		f.mode, f.retyped = e.Mode, !old.ID.IsZero() && (old.Mode == repo.ModeTree) != (e.Mode == repo.ModeTree)
		f.escaped, err = w.mustEscape(name, e)
		e.Name = storedName(name, f.escaped)
	}
	w.fates[path] = f
	return e, err
}

func (w *rewriter) mustEscape(name string, e repo.TreeEntry) (bool, error) {
	if needsEscape(name, e.Mode) {
		return true, nil
	}
	if e.Mode == repo.ModeSymlink || !fsckReads(name) {
		return false, nil
	}
	if size, err := w.repo.Size(e.ID); err != nil || size > streamAbove {
		return true, err
	}
	content, err := w.repo.Blob(e.ID)
	return fsckRejects(name, content), err
}

// swept reports whether an edit replaced or removed a folder above path.
func (w *rewriter) swept(path string) bool {
	for dir, _ := split(path); dir != ""; dir, _ = split(dir) {
		if w.fates[dir].replaced {
			return true
		}
	}
	return false
}

// update drops from m what the edits made untrue.
func (w *rewriter) update(m *Manifest) {
	m.emptyFolders = slices.DeleteFunc(m.emptyFolders, func(path string) bool {
		f := w.fates[path]
		return f.mode != 0 || f.replaced || w.swept(path)
	})
	gone := func(path string) bool {
		f, touched := w.fates[path]
		if !touched {
			return w.swept(path)
		}
		return f.mode == 0 && !slices.ContainsFunc(m.emptyFolders, func(empty string) bool { return within(empty, path) })
	}
	maps.DeleteFunc(m.modes, func(path string, perm mode) bool {
		f := w.fates[path]
		return gone(path) || f.retyped || f.mode != 0 && f.mode != repo.ModeTree && f.mode != perm.git()
	})
	m.Masked = slices.DeleteFunc(m.Masked, gone)
	m.Skipped = slices.DeleteFunc(m.Skipped, func(s Skipped) bool { return w.fates[s.Path].mode != 0 })
	m.escaped = slices.DeleteFunc(m.escaped, func(path string) bool {
		_, touched := w.fates[path]
		return touched || w.swept(path)
	})
	for path, f := range w.fates {
		if f.escaped {
			m.escaped = append(m.escaped, path)
		}
	}
}
