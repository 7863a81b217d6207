package recorder

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// The first release named the entries of records without ids by their line numbers.
func TestAnUpgradedTranscriptGoesOnFromNumberedEntries(t *testing.T) {
	const codexLine = `{"timestamp":%q,"type":"response_item","payload":{"type":"message","role":%q,"content":[{"text":%q}]}}` + "\n"
	const piLine = `{"timestamp":%q,"type":"message","message":{"role":%q,"content":%q},"id":"new-%[3]s"}` + "\n"
	for name, format := range map[string]struct{ header, line string }{
		"codex": {`{"type":"session_meta","payload":{"id":"n","history_mode":"paginated"}}`, codexLine},
		"pi":    {`{"type":"session","id":"n","cwd":"/p"}`, piLine},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := must(w.Store.Create(w.ctx, session.Options{Harness: name}))
			ok(t, native{name, "n"}.bind(w.dir(), s.ID()))
			at, transcript := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), format.header+"\n"
			roles := []journal.Role{journal.User, journal.Assistant}
			for i, text := range []string{"q1", "a1", "q2", "a2", "q3", "a3"} {
				transcript += fmt.Sprintf(format.line, at.Format(time.RFC3339), roles[i%2], text)
				if i < 4 {
					e := journal.NewMessage(journal.Message{Role: roles[i%2], Text: text})
					e.ID, e.At = fmt.Sprintf("record-%d-0badf00d", i+7), at
					must(s.Append(w.ctx, e))
				}
			}
			testutil.WriteFiles(t, w.root, map[string]string{"t.jsonl": transcript})
			imported := w.importFiles(filepath.Join(w.root, "t.jsonl"))[0]
			ok(t, imported.Err)
			equal(t, "session", imported.Session, s.ID())
			equal(t, "conversation", w.said(s), "q1 a1 q2 a2 q3 a3")
			equal(t, "messages in the journal", w.tip(s).Session.MessageCount, 6)
		})
	}
}
