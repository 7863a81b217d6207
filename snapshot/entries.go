package snapshot

import (
	"iter"
	"math"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// Journal yields the entries that a snapshot holds, from sequence from on. It
// reads only the segments that hold them.
func (s *Store) Journal(snap Snapshot, from int64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		if from > snap.Session.Sequence {
			return
		}
		if err := s.readJournal(snap, max(from, 1), yield); err != nil {
			yield(journal.Entry{}, err)
		}
	}
}

func (s *Store) readJournal(snap Snapshot, next int64, yield func(journal.Entry, error) bool) error {
	root, err := s.repo.Tree(snap.Tree)
	if err != nil {
		return err
	}
	segments, err := segmentsFrom(s.repo, entryID(root, layout.JournalDir), next)
	if err != nil {
		return err
	}
	for _, seg := range segments {
		for e, err := range s.readSegment(seg) {
			switch {
			case err != nil:
				return problem.New(repo.ErrDamaged, "journal segment %d of snapshot %s: %w: run sessgit verify", seg.start, snap.Commit.Short(), err)
			case e.Sequence < next:
			case e.Sequence > next:
				return missingEntry(snap, next)
			case !yield(e, nil):
				return nil
			default:
				next++
			}
		}
	}
	if next <= snap.Session.Sequence {
		return missingEntry(snap, next)
	}
	return nil
}

func (s *Store) readSegment(seg segment) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		blob, _, err := s.repo.OpenBlob(seg.id)
		if err != nil {
			yield(journal.Entry{}, err)
			return
		}
		defer blob.Close()
		journal.Read(blob)(yield)
	}
}

func missingEntry(snap Snapshot, sequence int64) error {
	return problem.New(repo.ErrDamaged, "the journal of snapshot %s lacks entry %d: run sessgit verify", snap.Commit.Short(), sequence)
}

// Entries yields a session's entries from sequence from on, those of a running
// turn included.
func (s *Store) Entries(id string, from int64) iter.Seq2[journal.Entry, error] {
	return func(yield func(journal.Entry, error) bool) {
		live, tip, err := s.openLive(id)
		if err != nil {
			yield(journal.Entry{}, err)
			return
		}
		defer live.close()
		for e, err := range s.Journal(tip, from) {
			if !yield(e, err) || err != nil {
				return
			}
		}
		for e, err := range live.entriesNear(tip, from) {
			if (err != nil || e.Sequence >= from) && !yield(e, err) {
				return
			}
		}
	}
}

// Path returns the conversation at a snapshot, from its root to its leaf.
func (s *Store) Path(snap Snapshot) ([]journal.Entry, error) {
	return pathTo(s.Journal(snap, 1), snap.Session.Leaf)
}

func pathTo(entries iter.Seq2[journal.Entry, error], leaf string) ([]journal.Entry, error) {
	if leaf == "" {
		return nil, nil
	}
	var tree []journal.Entry
	for e, err := range entries {
		if err != nil {
			return nil, err
		}
		if e.InTree() {
			tree = append(tree, e)
		}
		if e.ID == leaf {
			break // A parent always precedes its child.
		}
	}
	return journal.Path(tree, leaf)
}

// TurnEntries yields the entries of a snapshot's turn, from its start up to the snapshot.
func (s *Store) TurnEntries(snap Snapshot) iter.Seq2[journal.Entry, error] {
	if snap.Turn() == 0 {
		return s.Journal(snap, math.MaxInt64)
	}
	return s.Journal(snap, snap.Session.Turn.Start)
}

// TurnText returns the whole prompt and reply of a snapshot's turn.
func (s *Store) TurnText(snap Snapshot) (prompt, reply string, err error) {
	if t := snap.Session.Turn; !t.Shortened {
		return t.Prompt, t.Reply, nil
	}
	for e, err := range s.TurnEntries(snap) {
		switch m := e.Message; {
		case err != nil:
			return "", "", err
		case e.Type == journal.TypeTurnStart:
			prompt = e.Prompt
		case m == nil || m.Hidden || m.Text == "":
		case m.Role == journal.User && prompt == "":
			prompt = m.Text
		case m.Role == journal.Assistant:
			reply = m.Text
		}
	}
	return prompt, reply, nil
}
