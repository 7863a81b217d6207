package registry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/claudecode"
	"github.com/sessgit/sessgit/internal/agent/codex"
	"github.com/sessgit/sessgit/internal/agent/pi"
	"github.com/sessgit/sessgit/journal"
)

func TestClaudeResultBeforeItsCall(t *testing.T) {
	s := decodeText(t, lines(claudeUser("u", ""), claudeResult("r1", "c1", "one"), claude("attachment", "n", "r2", `"attachment":{}`),
		claudeReply("t", "u"), claudeCall("c1", "t"), claudeResult("r2", "c2", "two"), claudeCall("c2", "r1"), claudeReply("a", "n")))
	equal(t, "conversation", s.said(), "u | t | call:c1 | c1=one | call:c2 | c2=two | a")
	equal(t, "the result's tool", s.context().Messages[3].Name, "Bash")
	s.wantProblems()

	s = decodeText(t, lines(claudeUser("u", ""), claudeResult("r", "lost", "kept"), claudeUser("u2", "r")))
	equal(t, "a result whose call never comes", s.said(), "u | lost=kept | u2")
	s.wantProblems(`3: the parent record "lost" is unknown`)
}

func TestClaudeChosenProjectFolder(t *testing.T) {
	a, config := claudecode.Adapter{}, t.TempDir()
	for _, c := range []struct {
		config, name string
		chosen       bool
	}{{config, "my_own-1", true}, {"", "mine", false}, {config, "../up", false}} {
		to := newTarget(t)
		vars := map[string]string{"CLAUDE_CONFIG_DIR": c.config, "CLAUDE_CODE_PROJECT_DIR_NAME": c.name}
		to.Env.Getenv = func(name string) string { return vars[name] }
		w := must(a.WriteContext(to, journal.BuildContext(awkward())))
		equal(t, c.name+" is the folder", filepath.Base(filepath.Dir(w.Path)) == filepath.Base(c.name), c.chosen)
		equal(t, "found", must(a.Find(to.Env, to.Dir)), []string{w.Path})
		equal(t, "found for another project", len(must(a.Find(to.Env, t.TempDir()))), 0)
	}
}

func codexItem(fields string) string { return rollout("response_item", fields) }

func TestCodexSearchesNamespacesAndFailures(t *testing.T) {
	s := decodeText(t, lines(codexEvent("task_started", ""), codexSays("user", "look"),
		codexItem(`"type":"web_search_call","status":"completed","action":{"type":"search","query":"medlar"}`),
		codexItem(`"type":"tool_search_call","call_id":"c0","arguments":{"query":"orchard"}`),
		codexItem(`"type":"tool_search_output","call_id":"c0","tools":[{"name":"mcp__orchard"}]`),
		codexItem(`"type":"function_call","namespace":"mcp__orchard__","name":"list","call_id":"c1"`),
		codexItem(`"type":"function_call_output","call_id":"c1","output":"Wall time: 1 seconds\nOutput:\nExit code: 1"`),
		codexItem(`"type":"function_call","name":"shell","call_id":"c2"`),
		codexItem(`"type":"function_call_output","call_id":"c2","output":"{\"output\":\"no\",\"metadata\":{\"exit_code\":1}}"`),
		codexItem(`"type":"custom_tool_call","name":"apply_patch","call_id":"c3"`),
		codexItem(`"type":"custom_tool_call_output","call_id":"c3","output":"apply_patch verification failed: no such line"`),
		codexItem(`"type":"function_call","name":"exec_command","call_id":"c4"`),
		codexItem(`"type":"function_call_output","call_id":"c4","output":"Wall time: 2.6 seconds\naborted by user"`),
		codexItem(`"type":"from_a_later_version"`), rollout("later_too", ""),
		codexEvent("error", `,"message":"limit"`), codexEvent("task_complete", ""),
	))
	var results []string
	messages := s.context().Messages
	for _, m := range messages {
		if m.Role == journal.ToolResult {
			results = append(results, fmt.Sprint(m.Name, " ", m.IsError))
		}
	}
	equal(t, "results", results, []string{"web_search false", "tool_search false", "mcp__orchard__list false", "shell true", "apply_patch true", "exec_command true"})
	equal(t, "each call has its result", s.context().Paired().Messages, messages)
	equal(t, "what was searched for", messages[1].ToolCalls[0].Arguments, `{"type":"search","query":"medlar"}`)
	equal(t, "status", s.statuses(), []journal.Status{journal.Failed})
	s.wantProblems()
}

func TestCodexEncryptedCompactionKeepsTheEarlierWork(t *testing.T) {
	s := decodeText(t, codexTurn("gone")+lines(rollout("compacted", `"message":"summary"`))+codexTurn("one")+lines(rollout("compacted",
		`"message":"","replacement_history":[{"type":"message","role":"user","content":[{"text":"one"}]},{"type":"compaction","encrypted_content":"AAAA"}]`))+codexTurn("two"))
	equal(t, "conversation", s.said(), "summary | one | re one | two | re two")
}

func TestCodexUpgradedFileAddsNothing(t *testing.T) {
	turns := codexTurn("same") + codexTotal(100, 0) + codexTurn("same") + codexTotal(250, 0)
	path := filepath.Join(t.TempDir(), "t.jsonl")
	s := decodeFile(t, write(t, path, lines(rollout("session_meta", `"id":"s"`), codexItem(`"type":"ghost_snapshot"`))+turns))
	equal(t, "turns", s.prompts(), []string{"same", "same"})
	upgraded := lines(rollout("session_meta", `"id":"s","history_mode":"paginated"`)) + strings.ReplaceAll(turns, `"payload":{`, `"payload":{"added":null,`)
	wantNothingNew(t, s, codex.Adapter{}, write(t, path, upgraded))
	equal(t, "its tokens, read afresh", decodeFile(t, path).own.Input, 250)
}

func TestCodexCompressedRollouts(t *testing.T) {
	to, a := newTarget(t), codex.Adapter{}
	dir, temp := filepath.Join(to.Env.Home, ".codex", "sessions"), filepath.Join(to.Env.Home, "tmp")
	write(t, filepath.Join(temp, "other"), "")
	t.Setenv("TMPDIR", temp)
	first := lines(rollout("session_meta", `"id":"p","cwd":`+agent.Quote(to.Dir))) + codexTurn("one")
	packed := must(zstd.NewWriter(nil)).EncodeAll([]byte(first), nil)
	path := write(t, filepath.Join(dir, "rollout-2026-p.jsonl.zst"), string(packed))
	equal(t, "found", must(a.Find(to.Env, to.Dir)), []string{path})
	equal(t, "read", decodeFile(t, path).said(), "one | re one")
	fork := write(t, filepath.Join(dir, "rollout-2026-f.jsonl"), basedOn(`"id":"f"`, "p", len(first))+codexTurn("two"))
	equal(t, "as another's history", decodeFile(t, fork).said(), "one | re one | two | re two")
	if _, err := a.Open(write(t, path, string(packed[:len(packed)/2]))); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("opening half a file: %v", err)
	}
	equal(t, "files in the temporary folder", len(must(os.ReadDir(temp))), 1)
}

func TestGeminiPleaseContinueStartsNoTurn(t *testing.T) {
	s := decodeText(t, lines(`{"sessionId":"s","projectHash":"0"}`, `{"id":"0","type":"user","content":"plant"}`, `{"id":"1","type":"gemini","content":""}`,
		`{"id":"2","type":"user","content":[{"text":"System: Please continue."}]}`, `{"id":"3","type":"gemini","content":"Planted."}`))
	equal(t, "turns", s.exchanges(), []string{"plant>Planted. completed"})
}

const piHeader = `{"type":"session","id":"s","cwd":"/p"}`

func TestPiContextEdits(t *testing.T) {
	edited := lines(piHeader, piUser("u1", ""), piReply("bad", "u1", "error", "2026"),
		piRecord("context_edit", "e1", "bad", `"targetId":"bad","replacement":null`), piReply("a1", "e1", "stop", "2026"),
		piRecord("context_edit", "e2", "a1", `"targetId":"u1","replacement":{"content":"first"}`),
		piRecord("context_edit", "e3", "e2", `"targetId":"u1","replacement":{"content":[{"type":"text","text":"last"}]}`))
	equal(t, "conversation", decodeText(t, edited).said(), "last | a1")
	equal(t, "on a branch from before the edit", decodeText(t, edited+lines(piUser("u2", "a1"))).said(), "u1 | a1 | u2")
}

func TestPiFirstVersionAndItsUpgrade(t *testing.T) {
	says := func(role, text string) string {
		return `"type":"message","message":{"role":"` + role + `","content":"` + text + `"}`
	}
	records := []string{
		says("user", "old"), says("assistant", "ok"), `"type":"thinking_level_change"`, says("user", "kept"), says("assistant", "ok"),
		`"type":"compaction","summary":"summary","firstKeptEntryIndex":3`, says("user", "new"),
	}
	first, upgraded := lines(piHeader), lines(piHeader)
	for i, record := range records {
		first += lines("{" + record + "}")
		upgraded += lines(fmt.Sprintf(`{%s,"id":"n%d","parentId":"n%d"}`, record, i+1, i))
	}
	s := decodeText(t, first)
	equal(t, "conversation", s.said(), "summary | kept | ok | new")

	upgraded = strings.NewReplacer(`"n0"`, "null", `Index":3`, `Id":"n3"`).Replace(upgraded) + lines(piReply("a", "n7", "stop", "2026"))
	path := write(t, filepath.Join(t.TempDir(), "t.jsonl"), upgraded)
	s.readStream(pi.Adapter{}, path)
	equal(t, "after the upgrade", s.said(), "summary | kept | ok | new | a")
	s.read(pi.Adapter{}, write(t, path, upgraded+lines(piUser("back", "n2"))), false).wantProblems()
	equal(t, "back at a record of the first version", s.said(), "old | ok | back")
	equal(t, "turns", s.prompts(), []string{"old", "kept", "new", "back"})
}
