package recorder

import (
	"context"

	"github.com/sessgit/sessgit/snapshot"
)

// HandOver has the agent that works in the session from go on in the session to, a
// fork at its tip. It does nothing if no agent on this machine does.
func (r *Recorder) HandOver(ctx context.Context, from snapshot.State, to string) error {
	src, err := sourceOf(r.dir(), from.ID)
	if err != nil || src.Agent == "" || !src.followedIn(from.Native) {
		return err
	}
	err = r.path().Change(ctx, to, func(w *snapshot.Writer) error {
		if stored := w.Branch().State.Native; !stored.Sealed || stored.ID != src.ID {
			return nil
		}
		return w.SetNative(from.Native)
	})
	if err != nil {
		return err
	}
	return src.assign(r.dir(), to)
}
