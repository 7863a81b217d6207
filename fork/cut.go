package fork

import (
	"errors"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Cut is a point in a session from which to fork.
type Cut struct {
	Source   snapshot.State    // the session as it stands
	Snapshot snapshot.Snapshot // the last snapshot at or before the point
	entries  []journal.Entry   // from that snapshot to the point
}

// earlierFiles reports whether the cut lies inside a turn, past its snapshot. The
// fork's files are then older than its conversation.
func (c Cut) earlierFiles() bool {
	return !c.Snapshot.Files.IsZero() && slices.ContainsFunc(c.entries, func(e journal.Entry) bool {
		return e.Type == journal.TypeMessage || e.Type == journal.TypeTurnStart
	})
}

// At cuts a session at a snapshot in its history.
func At(source snapshot.Branch, snap snapshot.Snapshot) Cut {
	return Cut{Source: source.State, Snapshot: snap}
}

// Whole cuts after the last entry, committed or not. A session with no history is
// [snapshot.ErrNotFound].
func Whole(s *snapshot.Store, source snapshot.Branch) (Cut, error) {
	if err := checkHistory(source); err != nil {
		return Cut{}, err
	}
	return after(s, source, source.State.Sequence)
}

// Through cuts after everything that the user's input with this id led to: before
// the next turn's start, or the next user message with another input id. An
// unknown input is [snapshot.ErrNotFound].
func Through(s *snapshot.Store, source snapshot.Branch, inputID string) (Cut, error) {
	if inputID == "" {
		return Cut{}, problem.New(journal.ErrInvalid, "the input id is empty: give the id of a user's input")
	}
	if err := checkHistory(source); err != nil {
		return Cut{}, err
	}
	found := false
	for e, err := range s.Entries(source.State.ID, 1) {
		if err != nil {
			return Cut{}, err
		}
		if e.Sequence > source.State.Sequence {
			break
		}
		input := inputOf(e)
		if found && (e.Type == journal.TypeTurnStart || input != "" && input != inputID) {
			return after(s, source, e.Sequence-1)
		}
		found = found || input == inputID
	}
	if !found {
		return Cut{}, problem.New(snapshot.ErrNotFound, "no input %q in session %s: see the input_id fields in sessgit export", inputID, snapshot.ShortID(source.State.ID))
	}
	return after(s, source, source.State.Sequence)
}

func inputOf(e journal.Entry) string {
	if e.Message == nil || e.Message.Role != journal.User {
		return ""
	}
	return e.Message.InputID
}

func checkHistory(source snapshot.Branch) error {
	if source.State.Leaf == "" && source.State.MessageCount == 0 && source.State.Turn.Number == 0 {
		return problem.New(snapshot.ErrNotFound, "session %s has no history to fork: record a turn first", snapshot.ShortID(source.State.ID))
	}
	return nil
}

// after cuts after the entry with this sequence.
func after(s *snapshot.Store, source snapshot.Branch, sequence int64) (Cut, error) {
	snap, err := s.Search(source.Tip, func(snap snapshot.Snapshot) bool { return snap.Session.Sequence <= sequence })
	if err != nil {
		return Cut{}, err
	}
	cut := At(source, snap)
	for e, err := range s.Entries(source.State.ID, snap.Session.Sequence+1) {
		if err != nil {
			return Cut{}, err
		}
		if e.Sequence > sequence {
			break
		}
		cut.entries = append(cut.entries, e)
	}
	return cut, nil
}

// Base returns the newest snapshot that the histories of a and b share, or
// [snapshot.ErrNotFound] if they are unrelated.
func Base(s *snapshot.Store, a, b snapshot.Snapshot) (snapshot.Snapshot, error) {
	names := [2]string{snapshot.ShortID(a.Session.ID), snapshot.ShortID(b.Session.ID)}
	for a.ID != b.ID {
		if a.Number < b.Number {
			a, b = b, a
		}
		var err error
		a, err = s.At(a, min(b.Number, a.Number-1))
		if errors.Is(err, snapshot.ErrNotFound) {
			err = problem.New(snapshot.ErrNotFound, "sessions %s and %s share no history: choose forks of one session", names[0], names[1])
		}
		if err != nil {
			return snapshot.Snapshot{}, err
		}
	}
	return a, nil
}
