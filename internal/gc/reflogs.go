package gc

import (
	"context"
	"errors"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// forgetFormerLines starts afresh the log of each branch that a pull has moved to
// another line. The former line is a fork's, and the log would keep its files stored
// after that fork is deleted.
func forgetFormerLines(ctx context.Context, store *snapshot.Store) error {
	ids, err := store.Sessions()
	if err != nil {
		return err
	}
	for _, id := range ids {
		pulled, err := project.Pulled(dirOf(store), id)
		if pulled {
			err = forgetFormerLine(ctx, store, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func forgetFormerLine(ctx context.Context, store *snapshot.Store, id string) error {
	r, name := store.Repo(), layout.Ref(id)
	logged, err := r.RefLog(name) // before the tip, which a writer may move on meanwhile
	if err != nil {
		return err
	}
	tip, err := r.Ref(name)
	if err != nil {
		return err
	}
	if all, err := reachesAll(r, tip, logged); all || err != nil {
		return err
	}
	if err := disk.Remove(dirOf(store).RefLog(id)); err != nil {
		return err
	}
	// A damaged ref is repaired from its log, so that gets a line again.
	err = r.UpdateRef(ctx, repo.RefUpdate{Name: name, Old: tip, New: tip, Reason: "gc"}) //nolint:forbidigo // The ref does not move.
	if errors.Is(err, repo.ErrConflict) {
		return nil // A writer has just added one.
	}
	return err
}

func reachesAll(r *repo.Repo, tip repo.ID, commits []repo.ID) (bool, error) {
	missing := map[repo.ID]bool{}
	for _, commit := range commits {
		missing[commit] = true
	}
	for at := tip; len(missing) > 0; {
		delete(missing, at)
		c, err := r.Commit(at)
		if err != nil || len(c.Parents) == 0 {
			return len(missing) == 0, err
		}
		at = c.Parents[0]
	}
	return true, nil
}
