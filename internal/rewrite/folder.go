package rewrite

import (
	"slices"

	"github.com/sessgit/sessgit/repo"
)

// folder is a tree being edited.
type folder struct {
	entries []repo.TreeEntry
	changed bool
}

func (f *folder) id(name string) repo.ID {
	for _, e := range f.entries {
		if e.Name == name {
			return e.ID
		}
	}
	return repo.ID{}
}

// set makes name the object id, or removes it if id is zero.
func (f *folder) set(name string, mode repo.Mode, id repo.ID) {
	if f.id(name) == id {
		return
	}
	f.changed = true
	f.entries = slices.DeleteFunc(slices.Clone(f.entries), func(e repo.TreeEntry) bool { return e.Name == name })
	if !id.IsZero() {
		f.entries = append(f.entries, repo.TreeEntry{Name: name, Mode: mode, ID: id})
	}
}

// write returns the edited tree, which is original if nothing changed.
func (f *folder) write(b *repo.Batch, original repo.ID) (repo.ID, error) {
	if !f.changed {
		return original, nil
	}
	return b.Tree(f.entries)
}

// replaceBlob stores data, unless the blob original holds just that.
func replaceBlob(b *repo.Batch, original repo.ID, data []byte) (repo.ID, error) {
	id := repo.Hash(repo.BlobObject, data)
	if id == original {
		return id, nil
	}
	return id, b.Put(id, repo.BlobObject, data)
}
