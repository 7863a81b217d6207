package workspace

import (
	"io/fs"
	"sync"

	"github.com/sessgit/sessgit/repo"
)

// Member is a file, link or folder in a recorded folder, under its real name.
type Member struct {
	Name string
	Mode fs.FileMode // with the exact permissions
	ID   repo.ID     // a blob or a tree; zero for a folder that holds no file
}

// Folders lists the folders of a recorded state as a restore would write them,
// reading each once, when it is asked for. It is safe for concurrent use.
type Folders struct {
	mu     sync.Mutex
	target *target
	listed map[string][]Member
}

// ReadFolders reads the manifest of f, and no tree yet.
func ReadFolders(r *repo.Repo, f Files) (*Folders, error) {
	t, err := newTarget(r, f, 0)
	if err != nil {
		return nil, err
	}
	t.read = weighAfter // Nothing here walks the whole state, so its size needs no limit.
	return &Folders{target: t, listed: map[string][]Member{}}, nil
}

// Root is the folder whose path is empty.
func (f *Folders) Root() Member {
	return wanted{".", f.target.manifest.modeOf("", "", repo.ModeTree), f.target.root}.member()
}

// List returns the members of the folder at path, by name. The caller must not change them.
func (f *Folders) List(path string, folder Member) ([]Member, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if members, ok := f.listed[path]; ok {
		return members, nil
	}
	list, err := f.target.list(path, folder.ID, nil, nil)
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(list))
	for i, w := range list {
		members[i] = w.member()
	}
	f.listed[path] = members
	return members, nil
}

func (w wanted) member() Member {
	m := Member{Name: w.name, Mode: fs.FileMode(w.mode.perm()) & fs.ModePerm, ID: w.id}
	switch {
	case w.mode.isFolder():
		m.Mode |= fs.ModeDir
	case w.mode.isSymlink():
		m.Mode = fs.ModeSymlink | fs.ModePerm
	}
	return m
}
