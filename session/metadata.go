package session

import (
	"context"
	"strings"

	"github.com/sessgit/sessgit/journal"
)

// Update is the metadata that a harness may set; nil fields stay as they are. The
// message count, parent and times belong to the store.
type Update struct {
	Title            *string
	SummaryMessageID *string
	Usage            *journal.Usage // the session's own total of tokens and cost
}

// Update changes the session's metadata.
func (s *Session) Update(ctx context.Context, u Update) error {
	if u == (Update{}) {
		return nil
	}
	_, err := s.Append(ctx, journal.Entry{Type: journal.TypeMeta, Meta: &journal.Meta{Title: u.Title, SummaryMessageID: u.SummaryMessageID, Usage: u.Usage}})
	return err
}

// SuggestTitle sets a generated title, shortened to one line, if the session has
// only a placeholder such as "New Chat".
func (s *Session) SuggestTitle(ctx context.Context, title string) error {
	title = journal.Title(strings.TrimSpace(title))
	return s.write(ctx, access{}, func(tx *Tx) error {
		if title == "" || !journal.IsPlaceholderTitle(tx.state().Title) {
			return nil
		}
		return tx.addMeta(journal.Meta{Title: &title})
	})
}

// ProtocolState returns the string last given to [Session.SetProtocolState].
func (s *Session) ProtocolState(context.Context) (string, error) {
	b, err := s.branch()
	return b.State.ProtocolState, err
}

// SetProtocolState keeps one opaque string for the harness's protocol, trimmed; an
// empty one clears it. It publishes no event, and a fork does not inherit it.
func (s *Session) SetProtocolState(ctx context.Context, state string) error {
	state = strings.TrimSpace(state)
	return s.write(ctx, access{}, func(tx *Tx) error {
		if state == tx.state().ProtocolState {
			return nil
		}
		return tx.addMeta(journal.Meta{ProtocolState: &state})
	})
}
