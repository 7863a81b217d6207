package workspace

import (
	"github.com/sessgit/sessgit/repo"
)

// List returns the entries of a recorded folder under their real names.
func List(r *repo.Repo, folder repo.ID) ([]repo.TreeEntry, error) {
	stored, err := r.Tree(folder)
	entries := make([]repo.TreeEntry, len(stored))
	for i, e := range stored {
		e.Name = realName(e.Name)
		entries[i] = e
	}
	return entries, err
}
