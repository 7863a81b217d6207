package registry_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/agent/pi"
	"github.com/sessgit/sessgit/journal"
)

func piRecord(kind, id, parent, rest string) string {
	return fmt.Sprintf(`{"type":%q,"id":%q,"parentId":%q,%s}`, kind, id, parent, rest)
}

func piUser(id, parent string) string {
	return piRecord("message", id, parent, `"message":{"role":"user","content":"`+id+`"}`)
}

func piReply(id, parent, stop, year string) string {
	return piRecord("message", id, parent, `"timestamp":"`+year+`-01-01T00:00:00Z","message":{"role":"assistant","content":"`+id+`","stopReason":"`+stop+`","usage":{"input":`+year+`}}`)
}

func TestPiTreeMovesForksAndProblems(t *testing.T) {
	s := decodeText(t, lines(
		`{"type":"session","version":4,"id":"s","cwd":"/p","timestamp":"2025-06-01T00:00:00Z","parentSession":"/x/2025_source.jsonl"}`,
		piUser("u1", ""), piReply("a1", "u1", "stop", "2025"), piRecord("session_info", "n", "a1", `"name":"named"`),
		piUser("u2", "n"), piReply("a2", "u2", "aborted", "2026"),
		piRecord("branch_summary", "b", "n", `"summary":"tried u2","fromId":"a2","usage":{"output":3}`),
		piUser("u3", "b"), piReply("a3", "lost", "error", "2027"),
	))
	equal(t, "conversation", s.said(), "u1 | a1 | tried u2 | u3 | a3")
	equal(t, "statuses", s.statuses(), []journal.Status{journal.Completed, journal.Interrupted, journal.Failed})
	equal(t, "own and inherited", []journal.Usage{s.own, s.inherited}, []journal.Usage{{Input: 2026 + 2027, Output: 3}, {Input: 2025}})
	equal(t, "source and title", []string{s.header.ForkedFrom, s.title}, []string{"source", "named"})
	s.wantProblems("1: format version 4 is newer", `9: the parent record "lost"`)
}

func TestPiCompactionKeepsItsTail(t *testing.T) {
	messages := decodeFile(t, "testdata/pi/compact/transcript.jsonl").context().Messages
	equal(t, "start", []string{string(messages[0].Role), messages[1].Text}, []string{string(journal.CompactionSummary), "Reply 3."})
}

func TestPiSessionFolderSetting(t *testing.T) {
	to := newTarget(t)
	write(t, filepath.Join(to.Env.Home, ".pi/agent/settings.json"), `{"sessionDir":"~/all"}`)
	w := must(pi.Adapter{}.WriteContext(to, journal.BuildContext(awkward())))
	equal(t, "folder", filepath.Dir(w.Path), filepath.Join(to.Env.Home, "all"))
	wantWritten(t, pi.Adapter{}, to, w)
}
