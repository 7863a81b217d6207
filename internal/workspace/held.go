package workspace

import (
	"slices"

	"github.com/sessgit/sessgit/repo"
)

// holdings knows which objects a live ref reaches, and so need not be written.
// It reads a held tree only when a folder asks about something new.
type holdings struct {
	repo  *repo.Repo
	cache bool // every object that the stat cache names
	files []Files
}

func newHoldings(r *repo.Repo, cache *statCache, o CaptureOptions) holdings {
	h := holdings{repo: r, files: o.Held}
	switch {
	case cache.files == Files{}:
	case slices.ContainsFunc(o.Held, func(f Files) bool { return f.Tree == cache.files.Tree }):
		h.cache = true
	case o.Live != nil && o.Live(cache.anchor):
		h.cache, h.files = true, append(slices.Clone(o.Held), cache.files)
	}
	return h
}

// plant tells the root folder which trees to ask, besides the cache's own.
func (h holdings) plant(root *folder, cache *statCache) {
	for _, f := range h.files {
		if !f.Tree.IsZero() && f.Tree != cache.files.Tree {
			root.heldTrees = append(root.heldTrees, f.Tree)
		}
	}
}

func (h holdings) hasManifest(id repo.ID) bool {
	return slices.ContainsFunc(h.files, func(f Files) bool { return f.Manifest == id })
}

// at returns the objects that the held trees have at the folder's path: those
// trees and their entries.
func (h holdings) at(f *folder) map[repo.ID]bool {
	f.heldOnce.Do(func() {
		if f.parent != nil {
			h.at(f.parent)
			f.heldTrees = f.parent.heldSubs[f.name]
		}
		for _, id := range f.heldTrees {
			h.read(f, id)
		}
	})
	return f.heldIDs
}

func (h holdings) read(f *folder, tree repo.ID) {
	if f.heldIDs[tree] {
		return
	}
	entries, err := h.repo.Tree(tree)
	if err != nil {
		return // What cannot be read is not held, and gets written again.
	}
	if f.heldIDs == nil {
		f.heldIDs, f.heldSubs = make(map[repo.ID]bool, len(entries)+1), map[string][]repo.ID{}
	}
	f.heldIDs[tree] = true
	for _, e := range entries {
		if e.Mode == repo.ModeTree {
			name := realName(e.Name)
			f.heldSubs[name] = append(f.heldSubs[name], e.ID)
		} else {
			f.heldIDs[e.ID] = true
		}
	}
}
