package web

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// moment is one stop on a timeline: a turn with all its snapshots, or one snapshot
// between turns.
type moment struct {
	IsTurn bool
	// Before precedes it. Head says what it is, and Last is where it ends.
	Before, Head, Last snapshot.Snapshot
	// SetAside means that a later restore took it out of the conversation.
	SetAside bool
	IDs      []string // of its snapshots
}

// Turn is the latest turn begun at this moment.
func (m moment) Turn() int { return m.Last.Turn() }

// Kind is "turn", or the snapshot's kind.
func (m moment) Kind() string {
	if m.IsTurn {
		return "turn"
	}
	return string(m.Head.Kind)
}

// Anchor is its id on the page.
func (m moment) Anchor() string {
	if m.IsTurn {
		return turnAnchor(m.Turn())
	}
	return snapshotAnchor(m.Head.Number)
}

// Summary is one line about it.
func (m moment) Summary() string {
	if m.IsTurn {
		turn := m.Last
		turn.Kind, turn.Description = snapshot.Delta, ""
		return turn.Summary()
	}
	if m.Head.Kind == snapshot.Edit {
		return "Edited by the user"
	}
	return m.Head.Summary()
}

// Status is how its turn ended, or "running". It is empty between turns.
func (m moment) Status() string {
	if !m.IsTurn {
		return ""
	}
	return statusOf(m.Last.Session.Turn)
}

// Ended reports whether it is a turn that has its own snapshot.
func (m moment) Ended() bool { return m.IsTurn && m.Head.Kind == snapshot.Delta }

// Rev names its end within the session.
func (m moment) Rev() string {
	switch {
	case m.Ended() || m.Head.Kind == snapshot.Start:
		return fmt.Sprintf("@%d", m.Turn())
	case m.IsTurn:
		return m.Last.Commit.Short()
	}
	return m.Head.Commit.Short()
}

func statusOf(turn snapshot.Turn) string {
	if turn.Running() {
		return "running"
	}
	return string(turn.Status)
}

// load reads the session that an id or a unique prefix names.
func (s *site) load(name string) (snapshot.Branch, error) {
	id, err := s.snapshots.Find(name)
	if err != nil {
		return snapshot.Branch{}, err
	}
	return s.snapshots.Load(id)
}

// current is load, with a turn whose process has died shown as the next writer will record it.
func (v *viewer) current(ctx context.Context, name string) (snapshot.Branch, error) {
	b, err := v.load(name)
	if err != nil || !b.State.Turn.Running() {
		return b, err
	}
	handle, err := v.store.Get(ctx, b.State.ID)
	if err != nil {
		return b, err
	}
	info, err := handle.Info(ctx)
	if info.Turns == b.State.Turn.Number && info.Status == journal.Interrupted {
		b.State.Turn.Status = info.Status
	}
	return b, err
}

// span is a range of turns, both ends included.
type span struct{ First, Last int }

func (s span) holds(turn int) bool { return turn <= s.Last && (turn >= s.First || s.First <= 1) }

// endingAt is at most n turns, up to last.
func endingAt(last, n int) span { return span{max(1, last-n+1), last} }

// moments returns those of some turns, oldest first. If it meets damage, it returns
// the moments after it along with the error.
func (s *site) moments(ctx context.Context, b snapshot.Branch, turns span) ([]moment, error) {
	var (
		snaps    []snapshot.Snapshot
		later    snapshot.Snapshot
		failure  error
		setAside = map[int]bool{}
		keptUpTo = math.MaxInt // the Number that the latest restore went back to
	)
	for snap, err := range s.snapshots.History(s.readFrom(b.Tip, turns)) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure = err; err != nil {
			break
		}
		if later.Restored != nil && later.Number <= keptUpTo && later.Session.Leaf != snap.Session.Leaf {
			keptUpTo = later.Restored.From.Number
		}
		if later = snap; snap.Turn() > turns.Last {
			continue
		}
		snaps, setAside[snap.Number] = append(snaps, snap), snap.Number > keptUpTo
		if !turns.holds(snap.Turn()) {
			break
		}
	}
	slices.Reverse(snaps)
	if live := b.Tip; turns.holds(b.State.Turn.Number) {
		// The live journal counts as one more snapshot, of entries alone.
		live.Kind, live.Session, live.Parent, live.Number = snapshot.Meta, b.State, live.Commit, live.Number+1
		snaps = append(snaps, live)
	}
	moments := group(snaps)
	for i := range moments {
		moments[i].SetAside = setAside[moments[i].Head.Number]
	}
	return moments, failure
}

// readFrom is where to read back from: the end of the turns, unless the conversation
// has jumped since, for then a later restore may have set some of them aside.
func (s *site) readFrom(tip snapshot.Snapshot, turns span) snapshot.Snapshot {
	end, err := s.snapshots.Search(tip, func(snap snapshot.Snapshot) bool { return snap.Turn() <= turns.Last })
	if err != nil || end.Session.Jumps != tip.Session.Jumps {
		return tip
	}
	return end
}

// group folds snapshots, oldest first, into moments. Unless the first is the root,
// it only says what came before.
func group(snaps []snapshot.Snapshot) (moments []moment) {
	var before snapshot.Snapshot
	if len(snaps) > 0 && !snaps[0].Parent.IsZero() {
		before, snaps = snaps[0], snaps[1:]
	}
	for _, snap := range snaps {
		inTurn := belongsToTurn(before, snap)
		if len(moments) == 0 || !moments[len(moments)-1].takes(snap, inTurn) {
			moments = append(moments, moment{IsTurn: inTurn, Before: before, Head: snap})
		}
		m := &moments[len(moments)-1]
		if snap.Kind == snapshot.Delta || snap.Kind == snapshot.Start {
			m.Head = snap
		}
		m.Last, m.IDs, before = snap, append(m.IDs, snap.ID), snap
	}
	return moments
}

func belongsToTurn(before, snap snapshot.Snapshot) bool {
	switch snap.Kind {
	case snapshot.Step, snapshot.Delta:
		return true
	case snapshot.Restore, snapshot.Fork, snapshot.Start:
		return false
	}
	return snap.Turn() > before.Turn() || before.Session.Turn.Running()
}

// takes reports whether snap goes on with m, and is no moment of its own.
func (m moment) takes(snap snapshot.Snapshot, inTurn bool) bool {
	if inTurn || snap.Kind == snapshot.Supplement {
		return m.IsTurn && m.Turn() == snap.Turn()
	}
	return snap.Kind == snapshot.Meta || snap.Kind == snapshot.Start
}
