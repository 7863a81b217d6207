//go:build unix

package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// store is a machine's store or the remote, as it was after the last command.
type store struct {
	name, dir string
	reader    *catFile
	listing   string // of its files, to tell that nothing has changed

	sessions histories
	order    []string        // session ids by age, since random ids must not steer a seed
	doomed   map[string]bool // objects of the snapshots that the user has dropped or purged
}

// histories has the snapshots of each session, oldest first.
type histories map[string][]*commit

func (w *world) newStore(name, dir string) *store {
	return &store{name: name, dir: dir, sessions: histories{}, doomed: map[string]bool{}}
}

// changedOnDisk reports whether any file of the store is not as at the last call.
// Locks and the watcher's socket are no input to any check.
func (w *world) changedOnDisk(s *store) bool {
	var listing strings.Builder
	w.must(filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) && path == s.dir:
			return nil
		case err != nil:
			return err
		case d.IsDir() && d.Name() == "locks":
			return fs.SkipDir
		case d.IsDir():
			return nil
		}
		info, err := d.Info()
		if err == nil {
			fmt.Fprintln(&listing, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	}))
	changed := listing.String() != s.listing
	s.listing = listing.String()
	return changed
}

func (w *world) readSessions(s *store) {
	s.sessions = histories{}
	refs := w.neutral.Git("", "--git-dir", s.dir, "for-each-ref", "--format=%(objectname) %(refname:lstrip=3)", "refs/heads/session")
	for line := range strings.Lines(refs) {
		tip, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		for c := w.readCommit(s, tip); c != nil; c = c.parent {
			s.sessions[id] = append(s.sessions[id], c)
		}
		slices.Reverse(s.sessions[id])
	}
	s.order = slices.SortedFunc(maps.Keys(s.sessions), func(a, b string) int {
		return cmp.Or(s.sessions.tip(a).Session.CreatedAt.Compare(s.sessions.tip(b).Session.CreatedAt), cmp.Compare(a, b))
	})
}

func (h histories) tip(id string) *commit { return h[id][len(h[id])-1] }

// endWith reports whether c is the newest snapshot of its session.
func (h histories) endWith(c *commit) bool { return h[c.Session.ID] != nil && h.tip(c.Session.ID) == c }

// commits returns all that the sessions reach.
func (h histories) commits() map[*commit]bool {
	all := map[*commit]bool{}
	for _, history := range h {
		for _, c := range history {
			all[c] = true
		}
	}
	return all
}

// holds reports whether some snapshot has e's bytes at path.
func (h histories) holds(path string, e entry) bool {
	for c := range h.commits() {
		if c.files[path].sameBytes(e) {
			return true
		}
	}
	return false
}

// sessionWith returns a session that has the snapshot in some form, or "".
func (s *store) sessionWith(snapshot *commit) string {
	for _, id := range s.order {
		if history := s.sessions[id]; len(history) > snapshot.Number && history[snapshot.Number].Snapshot == snapshot.Snapshot {
			return id
		}
	}
	return ""
}
