package recorder

import (
	"context"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/snapshot"
)

// HandOver has the agent that works in the session from go on in the session to, a
// fork at its tip. It does nothing if no agent on this machine does.
func HandOver(ctx context.Context, snapshots *snapshot.Store, from snapshot.State, to string) error {
	store := layout.Store(snapshots.Repo().Dir())
	src, err := sourceOf(store, from.ID)
	if err != nil || src.Agent == "" || !src.followedIn(from.Native) {
		return err
	}
	w, err := snapshots.Lock(ctx, to, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	if stored := w.Branch().State.Native; stored.Sealed && stored.ID == src.ID {
		if err := w.SetNative(from.Native); err != nil {
			return err
		}
		if err := w.Publish(ctx); err != nil {
			return err
		}
	}
	return src.assign(store, to)
}
