package agent

import (
	"slices"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/journal"
)

const sealedNote = "The earlier agent's summary cannot be read, so the work that it stood for carries over instead."

// ReadableContext is [journal.BuildContext] for a hand-over. It passes over each
// compaction whose summary cannot be read, as when OpenAI has encrypted it, so that
// the work that it stood for is there instead. The notes say so.
func ReadableContext(path []journal.Entry) (c journal.Context, notes []string) {
	said := map[string]bool{}
	readable := slices.DeleteFunc(slices.Clone(path), func(e journal.Entry) bool {
		switch {
		case e.Message != nil:
			said[opening(e.Message.Text)] = true
		case e.CustomType == history.CustomSealedCompaction:
			notes = []string{sealedNote}
		case e.Type == journal.TypeCompaction && isUnreadable(e, said):
			notes = []string{sealedNote}
			return true
		case e.Type == journal.TypeCompaction:
			notes = nil
		}
		return false
	})
	return journal.BuildContext(readable), notes
}

// isUnreadable reports whether a compaction has no summary, and at most repeats prompts,
// which is how the first release stored an encrypted one.
// One with an empty list of messages has cleared the conversation on purpose.
func isUnreadable(e journal.Entry, said map[string]bool) bool {
	cleared := e.Messages != nil && len(e.Messages) == 0
	return saysNothing(e.Summary) && !cleared && !slices.ContainsFunc(e.Messages, func(m journal.Message) bool {
		return m.Role != journal.User || !said[opening(m.Text)]
	})
}

// opening is enough of a text to know it by, since Codex cuts the long prompts that it repeats.
func opening(text string) string { return text[:min(len(text), 64)] }
