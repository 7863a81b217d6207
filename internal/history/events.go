package history

import (
	"time"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// The types of the custom entries that stand for an event and leave the context as it is.
const (
	CustomCleared = "cleared"
	// CustomSealedCompaction is a compaction whose summary only the model's maker can read.
	CustomSealedCompaction = "sealed_compaction"
)

// EventKind says what happened to a conversation besides a prompt and its answer.
type EventKind string

// The kinds of event.
const (
	Queued    EventKind = "queued"    // the user sent a message while the turn ran
	Compacted EventKind = "compacted" // in the turn, or between it and the next
	Cleared   EventKind = "cleared"   // the session began when the user cleared another
)

// Event is one thing that happened to a conversation.
type Event struct {
	Kind EventKind `json:"kind"`
	At   time.Time `json:"at"`
	Text string    `json:"text,omitempty"` // of a queued message
}

// Course is what became of a turn's conversation.
type Course struct {
	Events []Event `json:"events,omitempty"`
	// Dropped means that the conversation went back to before the turn, so the
	// model no longer knows of it.
	Dropped bool `json:"dropped,omitempty"`
}

// courses tells the course of the turns in the history of one snapshot.
type courses struct {
	store *snapshot.Store
	tip   snapshot.Snapshot

	// The conversation is followed up from the tip's leaf, as far back as was asked.
	unread int64  // the last sequence that it has not reached
	next   string // the entry that it comes to next
	kept   map[string]bool
}

// coursesAt sees turns from tip. Asking for them newest first reads the least.
func coursesAt(s *snapshot.Store, tip snapshot.Snapshot) *courses {
	return &courses{store: s, tip: tip, unread: tip.Session.Sequence, next: tip.Session.Leaf, kept: map[string]bool{}}
}

// of gives the course of the turn that a delta ends. The baseline tells how the
// session began, and other snapshots tell nothing.
func (c *courses) of(snap snapshot.Snapshot) (course Course, err error) {
	switch snap.Kind {
	case snapshot.Start:
		course.Events, err = c.beginning()
	case snapshot.Delta:
		if course.Events, err = c.events(snap.Session.Turn); err == nil {
			course.Dropped, err = c.dropped(snap)
		}
	default:
	}
	return course, err
}

// beginning reads up to the first prompt, since a hook may have begun its turn before the transcript was read.
func (c *courses) beginning() ([]Event, error) {
	for e, err := range c.store.Journal(c.tip, 1) {
		switch {
		case err != nil || isUsers(e) || e.Type == journal.TypeTurnEnd:
			return nil, err
		case e.CustomType == CustomCleared:
			return []Event{{Kind: Cleared, At: e.At}}, nil
		}
	}
	return nil, nil
}

func (c *courses) events(turn snapshot.Turn) (events []Event, err error) {
	prompted := false
	for e, err := range c.store.Journal(c.tip, turn.Start+1) {
		switch {
		case err != nil || e.Type == journal.TypeTurnStart:
			return events, err
		case IsCompaction(e):
			events = append(events, Event{Kind: Compacted, At: e.At})
		case !isUsers(e):
		case prompted && e.Message.InputID != "":
			events = append(events, Event{Kind: Queued, At: e.At, Text: e.Message.Text})
		default:
			prompted = true
		}
	}
	return events, nil
}

// IsCompaction reports whether the agent compacted its conversation at an entry, readably or not.
func IsCompaction(e journal.Entry) bool {
	return e.Type == journal.TypeCompaction || e.CustomType == CustomSealedCompaction
}

func isUsers(e journal.Entry) bool {
	return e.Message != nil && e.Message.Role == journal.User && !e.Message.Hidden
}

// dropped reads no entry unless the leaf has moved since the turn began.
func (c *courses) dropped(snap snapshot.Snapshot) (bool, error) {
	if snap.Kind != snapshot.Delta || c.tip.Session.Jumps == 0 {
		return false, nil
	}
	before, err := BeforeTurn(c.store, snap)
	if err != nil || before.Session.Jumps == c.tip.Session.Jumps {
		return false, err
	}
	start := snap.Session.Turn.Start
	if err := c.followBackTo(start); err != nil {
		return false, err
	}
	for e, err := range c.store.Journal(c.tip, start+1) {
		switch {
		case err != nil || e.Type == journal.TypeTurnStart:
			return false, err
		case isUsers(e):
			return !c.kept[e.ID], nil
		}
	}
	return false, nil
}

// followBackTo finds which of the user's messages, from a sequence on, lie on the path to the leaf.
func (c *courses) followBackTo(sequence int64) error {
	if sequence > c.unread {
		return nil
	}
	parents, users := map[string]string{}, map[string]bool{}
	for e, err := range c.store.Journal(c.tip, sequence) {
		if err != nil {
			return err
		}
		if e.InTree() {
			parents[e.ID], users[e.ID] = e.ParentID, isUsers(e)
		}
		if e.Sequence >= c.unread {
			break
		}
	}
	c.unread = sequence - 1
	for {
		parent, read := parents[c.next]
		if !read {
			return nil
		}
		if users[c.next] {
			c.kept[c.next] = true
		}
		delete(parents, c.next) // A foreign store may hold a circle.
		c.next = parent
	}
}
