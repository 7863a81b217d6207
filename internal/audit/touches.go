package audit

import (
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/snapshot"
)

// touches reports whether a snapshot differs from its parent in one of the files
// or folders. The first snapshot with files touches all that it has.
func touches(s *snapshot.Store, snap snapshot.Snapshot, paths []string) (bool, error) {
	parent, err := history.Parent(s, snap)
	if err != nil || parent.Files.Tree == snap.Files.Tree {
		return false, err
	}
	for _, path := range paths {
		before, err := entryAt(s.Repo(), parent.Files.Tree, path)
		if err != nil {
			return false, err
		}
		if after, err := entryAt(s.Repo(), snap.Files.Tree, path); err != nil || before != after {
			return err == nil, err
		}
	}
	return false, nil
}
