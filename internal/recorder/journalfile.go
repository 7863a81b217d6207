package recorder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// journalAgent stands for the agent of a file in sessgit's own JSONL, as export
// writes it. Such a file names no session, so it is known by its entries.
const journalAgent = "sessgit"

func isJournal(path string) bool {
	t, err := agent.OpenFile(path)
	if err != nil {
		return false
	}
	defer t.Close()
	for record := range t.Head() {
		return record.Has("type") && record.Has("id") && (record.Has("sequence") || record.Has("parent_id"))
	}
	return false
}

// journalLines yields the readable entries of a journal file, with their lines.
func journalLines(t *agent.Transcript, report func(line int, fault error)) iter.Seq2[int, journal.Entry] {
	return func(yield func(int, journal.Entry) bool) {
		for record, err := range agent.Lines(t.Section(0, t.Size), agent.Position{}) {
			var e journal.Entry
			switch {
			case err != nil:
			case record.Damage != "":
				err = errors.New(record.Damage)
			case record.JSON == "":
				continue
			default:
				err = e.UnmarshalJSON([]byte(record.JSON))
			}
			line := record.Start.Lines + 1
			if err != nil {
				report(line, err)
			} else if !yield(line, e) {
				return
			}
		}
	}
}

func (r *Recorder) importJournal(ctx context.Context, path string) (id string, changed bool, err error) {
	t, err := agent.OpenFile(path)
	if err != nil {
		return "", false, err
	}
	defer t.Close()
	var state snapshot.State
	sum := sha256.New()
	for _, e := range journalLines(t, func(int, error) {}) {
		state.CreatedAt = cmp.Or(state.CreatedAt, e.At)
		fmt.Fprintf(sum, "%q %s\n", e.ID, e.At)
	}
	n := native{journalAgent, hex.EncodeToString(sum.Sum(nil))}
	lock, err := n.lock(ctx, r.dir())
	if err != nil {
		return "", false, err
	}
	defer lock.Release()
	if s, err := r.bound(ctx, n); err != nil {
		return "", false, err
	} else if s != nil {
		return s.ID(), false, nil
	}
	state.ID = uuid.NewString()
	err = r.path().Create(ctx, state, func(w *snapshot.Writer) error {
		if err := r.stageJournal(w, t); err != nil {
			return err
		}
		return n.bind(r.dir(), state.ID)
	})
	if err != nil {
		return "", false, err
	}
	return state.ID, true, nil
}

func (r *Recorder) stageJournal(w *snapshot.Writer, t *agent.Transcript) error {
	stage := func(kind snapshot.Kind) error {
		_, err := w.Stage(snapshot.Facts{Kind: kind, At: w.Branch().State.UpdatedAt, Complete: true}, snapshot.Files{})
		return err
	}
	leftOut := func(line int, fault error) {
		r.report(Problem{t.Path, line, fmt.Sprintf("%v: the line is left out", fault)})
	}
	if err := stage(snapshot.Start); err != nil {
		return err
	}
	for line, e := range journalLines(t, leftOut) {
		e.Sequence = 0 // Lines may be missing.
		_, err := w.Add(e)
		if errors.Is(err, journal.ErrNotFound) && e.InTree() {
			r.report(Problem{t.Path, line, fmt.Sprintf("the parent %.80q is unknown: the conversation goes on from the entry before", e.ParentID)})
			e.ParentID, e.Follow = "", true
			_, err = w.Add(e)
		}
		if errors.Is(err, journal.ErrInvalid) {
			leftOut(line, errors.Unwrap(err))
		} else if err != nil {
			return err
		} else if e.Type == journal.TypeTurnEnd {
			if err := stage(snapshot.Delta); err != nil {
				return err
			}
		}
	}
	state := w.Branch().State
	if state.MessageCount == 0 && state.Turn.Number == 0 {
		return errNoConversation(t.Path)
	}
	if _, err := w.Add(state.Closing(journal.Incomplete, "")...); err != nil {
		return err
	}
	if !state.Turn.Running() {
		return nil
	}
	return stage(snapshot.Delta)
}
