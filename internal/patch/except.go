package patch

import (
	"slices"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

// Stretch is the way from one state to a later one.
type Stretch struct{ From, To workspace.Files }

// except takes out of files, which differ from one state to another, what changed in
// some stretches on the way. A file that changed both before and after one of them is
// listed for each time, in order.
func except(r *repo.Repo, whole Stretch, files []File, stretches []Stretch, wanted pathSet) ([]File, error) {
	var own []File
	since := map[string]repo.TreeEntry{} // what a stretch last left at each path
	add := func(path string, from, to repo.TreeEntry) {
		if from.ID != to.ID || from.Mode != to.Mode {
			own = append(own, newFile(repo.Change{Path: path, From: from, To: to}))
		}
	}
	for _, s := range stretches {
		for change, err := range workspace.Diff(r, s.From, s.To) {
			if err != nil {
				return nil, err
			}
			if len(wanted) > 0 && !wanted.covers(change.Path) {
				continue
			}
			from, seen := since[change.Path]
			if !seen {
				if from, err = workspace.LookupFile(r, whole.From, change.Path); err != nil {
					return nil, err
				}
			}
			add(change.Path, from, change.From)
			since[change.Path] = change.To
		}
	}
	for path, from := range since {
		to, err := workspace.LookupFile(r, whole.To, path)
		if err != nil {
			return nil, err
		}
		add(path, from, to)
	}
	return append(slices.DeleteFunc(files, func(f File) bool {
		_, touched := since[f.Path]
		return touched
	}), own...), nil
}
