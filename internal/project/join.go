package project

import (
	"context"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// Join makes the folder at root the workspace that was last seen at old, in the named
// store or else in any. It is for a move that sessgit cannot see, as to another disk.
func Join(ctx context.Context, named layout.Store, old, root string) (Workspace, error) {
	store := named
	if store == "" {
		dir, err := StoreFor(old)
		if err != nil {
			return Workspace{}, err
		}
		store = layout.Store(dir)
	}
	if err := CheckRoot(root, string(store)); err != nil {
		return Workspace{}, err
	}
	here, err := lastSeen(store, root)
	if err != nil {
		return Workspace{}, err
	}
	w, err := byPath(store, old)
	switch {
	case err != nil:
		return Workspace{}, err
	case !w.Exists():
		return Workspace{}, problem.New(repo.ErrNotFound, "no workspace was last seen at %s: see sessgit stores", old)
	case here.Exists() && here.ID != w.ID:
		return Workspace{}, problem.New(journal.ErrInvalid, "%s is another workspace of the same store: move a session there with sessgit resume --to", root)
	}
	lock, err := store.LockWorkspace(ctx, w.ID)
	if err != nil {
		return Workspace{}, err
	}
	defer lock.Release()
	if err := w.moveTo(ctx, root); err != nil {
		return Workspace{}, err
	}
	w.Root = root
	return w, nil
}
