package recorder

import (
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/journal"
)

// noteCleared records that a session began with /clear, where only a hook tells of it.
func (v *visit) noteCleared() error {
	if !v.job.Event.Cleared || v.session().Leaf != "" {
		return nil
	}
	return v.add(journal.Entry{Type: journal.TypeCustom, CustomType: history.CustomCleared, Follow: true})
}
