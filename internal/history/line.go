package history

import (
	"context"
	"slices"

	"github.com/sessgit/sessgit/snapshot"
)

// IsEmpty reports whether a session has neither a message nor a turn. Listings
// leave such sessions out.
func IsEmpty(state snapshot.State) bool { return state.MessageCount == 0 && state.Turn.Number == 0 }

// Parent returns the snapshot before snap, which is zero at the root.
func Parent(s *snapshot.Store, snap snapshot.Snapshot) (snapshot.Snapshot, error) {
	if snap.Parent.IsZero() {
		return snapshot.Snapshot{}, nil
	}
	return s.Read(snap.Parent)
}

// Branch returns a session as of a revision. That of a whole session includes the
// entries that are not committed yet.
func Branch(s *snapshot.Store, rev snapshot.Rev) (snapshot.Branch, error) {
	if rev.Whole {
		return s.Load(rev.Session)
	}
	return snapshot.Branch{Tip: rev.Snapshot, State: rev.Snapshot.Session}, nil
}

// Live returns a branch's uncommitted entries as one more snapshot, of entries alone.
// Its Commit is the tip's, which has the same files.
func Live(b snapshot.Branch) snapshot.Snapshot {
	live := b.Tip
	live.Facts = snapshot.Facts{Kind: snapshot.Meta, At: b.State.UpdatedAt, Head: b.Tip.Head}
	live.Session, live.Parent, live.Number = b.State, b.Tip.Commit, b.Tip.Number+1
	return live
}

// Line returns the history of tip, oldest first. It starts with the newest snapshot
// that stop is true of, or else with a zero one before the root.
func Line(ctx context.Context, s *snapshot.Store, tip snapshot.Snapshot, stop func(snapshot.Snapshot) bool) ([]snapshot.Snapshot, error) {
	var line []snapshot.Snapshot
	var base snapshot.Snapshot
	for snap, err := range s.History(tip) {
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if stop(snap) {
			base = snap
			break
		}
		line = append(line, snap)
	}
	line = append(line, base)
	slices.Reverse(line)
	return line, nil
}

// since returns the snapshots after point, up to tip, newest first.
func since(s *snapshot.Store, point, tip snapshot.Snapshot) (line []snapshot.Snapshot, err error) {
	for snap, err := range s.History(tip) {
		if err != nil || snap.Number <= point.Number {
			return line, err
		}
		line = append(line, snap)
	}
	return line, nil
}
