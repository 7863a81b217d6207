package workspace

import (
	"slices"
	"strings"

	"github.com/sessgit/sessgit/repo"
)

// List returns the entries of a recorded folder under their real names, in order of those.
func List(r *repo.Repo, folder repo.ID) ([]repo.TreeEntry, error) {
	stored, err := r.Tree(folder)
	entries := make([]repo.TreeEntry, len(stored))
	for i, e := range stored {
		e.Name = realName(e.Name)
		entries[i] = e
	}
	slices.SortFunc(entries, func(a, b repo.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}
