package recorder

import (
	"context"
	"errors"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/snapshot"
)

// HandOver has the agent that works in the session from go on in the session to, a
// fork at its tip. It does nothing if no agent on this machine does.
func HandOver(ctx context.Context, snapshots *snapshot.Store, from snapshot.State, to string) error {
	store := layout.Store(snapshots.Repo().Dir())
	src, ok := sourceOf(store, from.ID)
	if !ok || !src.open(from.Native) {
		return nil
	}
	w, err := snapshots.Lock(ctx, to, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	if stored := w.Branch().State.Native; stored.Sealed && stored.ID == src.ID {
		if err := errors.Join(w.SetNative(from.Native), w.Publish(ctx)); err != nil {
			return err
		}
	}
	return errors.Join(src.bind(store, to), src.note(store, to))
}
