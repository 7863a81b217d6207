package gc

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// ref is a ref that points at a snapshot.
type ref struct {
	name string
	tip  snapshot.Snapshot
}

// session is the id of the session whose branch this is, if it is one.
func (r ref) session() (string, bool) { return layout.SessionOf(r.name) }

// mirrors reports whether the ref only notes what a remote has, or was left by a
// killed push or pull. Such a ref is deleted where others are rewritten.
func (r ref) mirrors() bool {
	return strings.HasPrefix(r.name, "refs/remotes/") || strings.HasPrefix(r.name, "refs/sessgit/")
}

// snapshotRefs lists all that keeps snapshots alive: sessions, and the tags and
// branches that git or a pull made. A session that cannot be read is an error, as
// nothing could be promised about it.
func snapshotRefs(store *snapshot.Store) ([]ref, error) {
	names, err := store.Repo().Refs("refs/")
	if err != nil {
		return nil, err
	}
	var refs []ref
	for _, name := range names {
		id, err := store.Repo().Ref(name)
		if errors.Is(err, repo.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		r := ref{name: name}
		if r.tip, err = store.Read(id); err == nil {
			refs = append(refs, r)
		} else if _, isSession := r.session(); isSession {
			return nil, err
		}
	}
	return refs, nil
}

// eachSnapshot yields once every snapshot that the refs reach. An error ends it.
func eachSnapshot(ctx context.Context, store *snapshot.Store, refs []ref) iter.Seq2[snapshot.Snapshot, error] {
	return func(yield func(snapshot.Snapshot, error) bool) {
		seen := map[repo.ID]bool{}
		for _, r := range refs {
			for snap, err := range store.History(r.tip) {
				if err == nil && seen[snap.Commit] {
					break
				} else if err == nil {
					err = context.Cause(ctx)
				}
				if !yield(snap, err) || err != nil {
					return
				}
				seen[snap.Commit] = true
			}
		}
	}
}
