package web

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
)

const skippedLimit = 100

// card is a moment in full: its conversation beside its changes.
type card struct {
	moment
	Session      string
	Link         string
	Conversation conversation
	Changes      changeList
	Skipped      []workspace.Skipped
	MoreSkipped  int
	Err          error // why some of it is missing
}

// cards describes a session's moments, which must follow one another. Damage
// spoils only the cards that it touches.
func (s *site) cards(ctx context.Context, id string, moments []moment, withChanges bool) []card {
	if len(moments) == 0 {
		return nil
	}
	ends := make([]int64, len(moments))
	for i, m := range moments {
		ends[i] = m.Last.Session.Sequence
	}
	conversations, readErr := s.conversations(id, moments[0].Before.Session.Sequence, ends)
	cards, inlined := make([]card, len(moments)), 0
	for i, m := range moments {
		c := card{moment: m, Session: id, Link: s.place(id, m.Turn(), m.Anchor())}
		if readErr != nil {
			var own []conversation
			own, c.Err = s.conversations(id, m.Before.Session.Sequence, ends[i:i+1])
			conversations[i] = own[0]
		}
		c.Conversation = s.fold(conversations[i], id, m)
		if withChanges {
			err := s.addChanges(ctx, &c, &inlined) // The files may be whole where the journal is not.
			c.Err = cmp.Or(c.Err, err)
		}
		cards[i] = c
	}
	return cards
}

func (s *site) addChanges(ctx context.Context, c *card, inlined *int) (err error) {
	made := change{Session: c.Session, From: c.Before, To: c.After, Work: true}
	if c.Skipped, err = history.NewlySkipped(s.snapshots, c.Before, c.After); err != nil {
		return err
	}
	if len(c.Skipped) > skippedLimit {
		c.Skipped, c.MoreSkipped = c.Skipped[:skippedLimit], len(c.Skipped)-skippedLimit
	}
	if done := c.Change(s.snapshots); done.From != done.To {
		c.Changes, err = s.listChanges(ctx, made, 0, inlined)
	}
	return err
}

// At is when it began.
func (c card) At() time.Time {
	if c.IsTurn {
		return c.Facts.StartedAt
	}
	return c.Head.At
}

// Took is how long the turn ran, if a second or more.
func (c card) Took() string {
	if took := history.Duration(c.Facts); took >= time.Second {
		return took.Round(time.Second).String()
	}
	return ""
}

// Inherited reports whether it happened in a session that this one was forked from.
func (c card) Inherited() bool { return c.Head.Session.ID != c.Session }

// HasFiles reports whether there is anything to say about files.
func (c card) HasFiles() bool { return len(c.Changes.Files)+len(c.Skipped) > 0 }

// Version changes whenever the card does.
func (c card) Version() string {
	return fmt.Sprint(c.Last.Commit.Short(), "-", c.Last.Session.Sequence, "-", c.After.Number, "-", history.Tokens(c.Facts.Usage), "-", c.Status(), "-", c.SetAside)
}

// Command is the command line for a verb, such as restore, at this card. A turn has
// none until it has ended.
func (c card) Command(verb string) string {
	switch rev := c.Rev(); {
	case c.IsTurn && !c.Ended():
		return ""
	case !history.NeedsSession(rev):
		return term.Quote("sessgit", verb, "--session="+c.Session, rev)
	case strings.HasPrefix(c.Session, "-"):
		return term.Quote("sessgit", verb, "--", c.Session+rev)
	default:
		return term.Quote("sessgit", verb, history.InSession(c.Session, rev))
	}
}
