package session

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// State is a session as a harness holds it in memory. [Store.Save] looks only at
// the fields that are set.
type State struct {
	ID string
	// Entries is the journal, each entry with its sequence.
	Entries []journal.Entry
	// Messages is every message on the current path, those that were compacted too.
	Messages []journal.Message
	// Context is what the model sees, where the harness has changed that.
	// [Session.Load] leaves it nil.
	Context []journal.Message
	// Usage is the session's own total, the usage of its messages included.
	Usage journal.Usage
}

// Load returns everything recorded, unfinished turns included, and runs the restore hooks.
func (s *Session) Load(ctx context.Context) (State, error) {
	b, err := s.branch()
	if err != nil {
		return State{}, err
	}
	entries, err := s.allEntries(ctx)
	if err != nil {
		return State{}, err
	}
	// A running turn may have gone on since the usage was read.
	entries = entries[:min(int64(len(entries)), b.State.Sequence)]
	path, err := journal.Path(entries, "")
	if err != nil {
		return State{}, err
	}
	s.runHooks(SessionRestore)
	return State{ID: s.id, Entries: entries, Messages: messagesOf(path), Usage: b.State.Usage}, nil
}

func messagesOf(path []journal.Entry) []journal.Message {
	var messages []journal.Message
	for _, e := range path {
		if e.Type == journal.TypeMessage && e.Message != nil {
			messages = append(messages, *e.Message)
		}
	}
	return messages
}

// Save is a backstop for a harness that may have failed to append something. It
// appends the entries that are not stored yet, then further messages, a changed
// context as a checkpoint, and grown usage; so saving twice changes nothing. It
// creates the session if needed, unless state is empty.
//
// History only grows: rewritten or fewer messages, falling usage, and a stored
// sequence with another id are [ErrInvalid], and nothing is written.
func (s *Store) Save(ctx context.Context, state State) error {
	session, err := s.Get(ctx, state.ID)
	if errors.Is(err, ErrNotFound) {
		if len(state.Entries)+len(state.Messages)+len(state.Context) == 0 && state.Usage.IsZero() {
			return nil
		}
		if err := snapshot.CheckID(state.ID); err != nil {
			return err
		}
		_, err = s.create(ctx, Options{ID: state.ID}, func(tx *Tx) error { return (&saver{tx: tx}).save(state) })
		if !errors.Is(err, ErrExists) {
			return err
		}
		session, err = s.Get(ctx, state.ID) // Another writer was first.
	}
	if err != nil {
		return err
	}
	return session.write(ctx, access{noRepair: true}, func(tx *Tx) error {
		stored, err := session.allEntries(ctx)
		if err != nil {
			return err
		}
		return (&saver{tx: tx, journal: stored}).save(state)
	})
}

// saver follows the journal as a Save extends it.
type saver struct {
	tx      *Tx
	journal []journal.Entry
}

func (s *saver) add(entries ...journal.Entry) error {
	added, err := s.tx.writer.Add(entries...)
	s.journal = append(s.journal, added...)
	return err
}

func (s *saver) save(state State) error {
	if err := s.saveEntries(state.Entries); err != nil {
		return err
	}
	if err := s.saveMessages(state.Messages); err != nil {
		return err
	}
	if err := s.saveContext(state.Context); err != nil {
		return err
	}
	return s.saveUsage(state.Usage)
}

func (s *saver) saveEntries(entries []journal.Entry) error {
	for i, e := range entries {
		switch {
		case e.Sequence < 1:
			return problem.New(ErrInvalid, "entry %d has no sequence: Save needs it to tell what is stored", i+1)
		case e.Sequence > int64(len(s.journal)):
			return s.add(entries[i:]...)
		case e.ID != s.journal[e.Sequence-1].ID:
			return problem.New(ErrInvalid, "sequence %d is stored with id %q, not %q: load the session again", e.Sequence, s.journal[e.Sequence-1].ID, e.ID)
		}
	}
	return nil
}

func (s *saver) saveMessages(messages []journal.Message) error {
	if messages == nil {
		return nil
	}
	path, err := journal.Path(s.journal, "")
	if err != nil {
		return err
	}
	stored := messagesOf(path)
	if len(messages) < len(stored) {
		return problem.New(ErrInvalid, "the state has %d messages where %d are stored: history only grows, so set Context to shorten what the model sees", len(messages), len(stored))
	}
	var extra []journal.Entry
	for i, m := range messages {
		if i >= len(stored) {
			extra = append(extra, journal.NewMessage(m))
		} else if !sameMessage(m, stored[i]) {
			return problem.New(ErrInvalid, "message %d differs from the stored one: history only grows, so set Context to change what the model sees", i+1)
		}
	}
	return s.add(extra...)
}

func (s *saver) saveContext(messages []journal.Message) error {
	if messages == nil {
		return nil
	}
	path, err := journal.Path(s.journal, "")
	if err != nil || slices.EqualFunc(messages, journal.BuildContext(path).Messages, sameMessage) {
		return err
	}
	return s.add(journal.Entry{Type: journal.TypeCompaction, Messages: messages})
}

func (s *saver) saveUsage(total journal.Usage) error {
	if total.IsZero() {
		return nil
	}
	stored := s.tx.state().Usage
	delta := total.Sub(stored)
	if min(delta.Input, delta.Output, delta.CacheRead, delta.CacheWrite, delta.Reasoning) < 0 || delta.Cost < -costTolerance {
		return problem.New(ErrInvalid, "usage would fall from %+v to %+v: give the session's total, its messages' usage included", stored, total)
	}
	if delta.Cost < costTolerance {
		delta.Cost = 0
	}
	if delta.IsZero() {
		return nil
	}
	return s.add(journal.Entry{Type: journal.TypeUsage, Usage: &delta})
}

// costTolerance is below any price, and above the error of summing prices as floats.
const costTolerance = 1e-9

// sameMessage compares messages as they are stored.
func sameMessage(a, b journal.Message) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
