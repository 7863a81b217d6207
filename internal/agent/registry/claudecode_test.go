package registry_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/claudecode"
	"github.com/sessgit/sessgit/journal"
)

// claude is a linked record. A parent of "" is null.
func claude(kind, id, parent, rest string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%s,"sessionId":"s",%s}`, kind, id, link, rest)
}

func claudeUser(id, parent string) string {
	return claude("user", id, parent, `"message":{"role":"user","content":"`+id+`"}`)
}

func claudeReply(id, parent string) string {
	return claude("assistant", id, parent, `"message":{"model":"m","content":[{"type":"text","text":"`+id+`"}]}`)
}

func claudeNote(id, parent string) string {
	return claude("system", id, parent, `"subtype":"turn_duration"`)
}

func claudeCall(id, parent string) string {
	return claude("assistant", id, parent, `"message":{"id":"m","content":[{"type":"tool_use","id":"`+id+`","name":"Bash","input":{}}]}`)
}

func claudeResult(id, call, output string) string {
	return claude("user", id, call, `"message":{"content":[{"type":"tool_result","tool_use_id":"`+call+`","content":"`+output+`"}]}`)
}

func TestClaudeRewinds(t *testing.T) {
	start := lines(claudeUser("u1", ""), claudeReply("a1", "u1"), claudeNote("n1", "a1"), claudeUser("u2", "n1"), claudeReply("a2", "u2"), claudeNote("n2", "a2"))
	for parent, want := range map[string]string{"n2": "u1 | a1 | u2 | a2 | u3", "a2": "u1 | a1 | u2 | a2 | u3", "n1": "u1 | a1 | u3", "a1": "u1 | a1 | u3", "": "u3"} {
		s := decodeText(t, start+lines(claudeUser("u3", parent)))
		equal(t, "after "+parent, s.said(), want)
		equal(t, "turns", s.prompts(), []string{"u1", "u2", "u3"})
		s.wantProblems()
	}
	s := decodeText(t, start+lines(claudeNote("n3", "n1"), claudeUser("u3", "n3")))
	equal(t, "through a record that makes no entry", s.said(), "u1 | a1 | u3")
}

func TestClaudeParallelResultsAreSiblingsAndAllKept(t *testing.T) {
	s := decodeText(t, lines(claudeUser("u", ""), claudeCall("c1", "u"), claudeCall("c2", "c1"),
		claudeResult("r2", "c2", "two"), claudeResult("r1", "c1", "one"), claudeNote("n", "r2"), claudeReply("a", "n")))
	equal(t, "conversation", s.said(), "u | call:c1 | call:c2 | c2=two | c1=one | a")
	equal(t, "the result's tool", s.context().Messages[3].Name, "Bash")
	s.wantProblems()
}

func TestClaudeBrokenChainKeepsEverything(t *testing.T) {
	s := decodeText(t, lines(claudeUser("u1", ""), claudeReply("a1", "u1"), claudeUser("u2", "a1"), claudeReply("a2", "lost"))+
		strings.ReplaceAll(lines(claudeUser("u3", "a2"), claudeReply("a3", "u3")), `"s"`, `"other"`))
	equal(t, "conversation", s.said(), "u1 | a1 | u2 | a2 | u3 | a3")
	s.wantProblems(`4: the parent record "lost" is unknown`)
}

func TestClaudeStreamedReplyCountsOnce(t *testing.T) {
	for _, request := range []string{"", `"requestId":"r",`} {
		records := []string{claudeUser("a0", "")}
		for i, output := range []int{2, 2, 70} {
			records = append(records, claude("assistant", fmt.Sprint("a", i+1), fmt.Sprint("a", i), fmt.Sprintf(
				`%s"message":{"id":"m","content":[{"type":"text","text":"t%d"}],"usage":{"input_tokens":100,"output_tokens":%d}}`, request, i, output)))
		}
		s := decodeText(t, lines(records...))
		equal(t, "usage", s.own, journal.Usage{Input: 100, Output: 70})
		equal(t, "conversation", s.said(), "a0 | t0 | t1 | t2")
	}
}

func TestClaudeLateReplyLandsOnceInItsTurn(t *testing.T) {
	early := lines(claudeUser("u", ""), claudeCall("c", "u"), claudeResult("r", "c", "ok"))
	path := write(t, filepath.Join(t.TempDir(), "t.jsonl"), early)
	s := newSession(t).read(claudecode.Adapter{}, path, true)
	equal(t, "status", s.cursor.Status, journal.Incomplete)
	write(t, path, early+lines(claudeReply("a", "r")))
	count := len(s.read(claudecode.Adapter{}, path, true).items)
	equal(t, "items after another run", len(s.read(claudecode.Adapter{}, path, true).items), count)
	equal(t, "turns", s.turns, []turn{{Prompt: "u", Reply: "a", Status: journal.Completed}})
}

func TestClaudeHugeLine(t *testing.T) {
	huge := strings.Repeat("0123456789", 7<<20)
	s := decodeFile(t, write(t, filepath.Join(t.TempDir(), "t.jsonl"), lines(claudeUser("u", ""), claudeResult("r", "u", huge), claudeReply("a", "r"))))
	messages := s.context().Messages
	equal(t, "all three, whole", len(messages) == 3 && messages[1].Text == huge, true)
}

func TestClaudeStatusesTitlesAndAsides(t *testing.T) {
	s := decodeText(t, lines(
		`{"type":"ai-title","aiTitle":"generated","sessionId":"s"}`,
		claudeUser("u1", ""),
		claude("assistant", "t", "u1", `"message":{"content":[{"type":"thinking","thinking":"hm"}]}`),
		claude("attachment", "q", "t", `"attachment":{"type":"queued_command","prompt":"steer"}`),
		claude("user", "i", "q", `"message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}`),
		claude("user", "b", "i", `"message":{"content":"<bash-input>ls</bash-input>"}`),
		`{"type":"custom-title","customTitle":"chosen"}`,
		claudeUser("u2", "b"),
		claude("assistant", "e", "u2", `"isApiErrorMessage":true,"message":{"model":"<synthetic>","content":[{"type":"text","text":"API Error"}]}`),
		`{"type":"ai-title","aiTitle":"later"}`,
	))
	equal(t, "statuses", s.statuses(), []journal.Status{journal.Interrupted, journal.Incomplete, journal.Failed})
	equal(t, "title, thinking, steering", []string{s.title, s.context().Messages[1].ThinkingText, s.context().Messages[2].Text}, []string{"chosen", "hm", "steer"})
	equal(t, "an error is no reply", s.turns[2].Reply, "")
}

func TestClaudeBranchInheritsUsage(t *testing.T) {
	const copied = `"forkedFrom":{"sessionId":"source"},`
	s := decodeText(t, lines(
		claude("user", "u1", "", copied+`"message":{"content":"u1"}`),
		claude("assistant", "a1", "u1", copied+`"message":{"id":"1","content":"a1","usage":{"input_tokens":5}}`),
		claudeUser("u2", "a1"), claude("assistant", "a2", "u2", `"message":{"id":"2","content":"a2","usage":{"input_tokens":7}}`)))
	equal(t, "source, own, inherited", []any{s.header.ForkedFrom, s.own.Input, s.inherited.Input}, []any{"source", int64(7), int64(5)})
}

func TestClaudeSubagentAndCompaction(t *testing.T) {
	const id = "a8339cc2e03e6df10"
	path := filepath.Join("testdata", "claude-code", "subagent-compact", "transcript.jsonl")
	parent, transcript := decodeFile(t, path), must(claudecode.Adapter{}.Open(path))
	defer transcript.Close()
	equal(t, "context", parent.context().Messages[0].Role, journal.CompactionSummary)
	equal(t, "the kept reply", parent.context().Messages[1].Text, "Done 6.")
	link := parent.items[slices.IndexFunc(parent.items, func(i agent.Item) bool { return i.Kind == agent.Subagent })]
	equal(t, "link", []string{link.ID, link.Text}, []string{"toolu_7900c9a33eb44603adcdc35d", id})

	children := must(transcript.Subagents())
	equal(t, "children", len(children), 1)
	child := decodeFile(t, children[0])
	equal(t, "child's header", []string{child.header.NativeID, child.header.Parent}, []string{id, parent.header.NativeID})
	equal(t, "child's turn", child.turns, []turn{{Prompt: "RUN: echo sub > sub.txt", Reply: "Done 5.", Status: journal.Completed}})
	equal(t, "child's input", child.own.Input, 104+105)
}

func TestClaudeHookEvents(t *testing.T) {
	env := agent.Env{Getenv: func(string) string { return "/project" }}
	var kinds []agent.EventKind
	var events []agent.Event
	for payload := range strings.Lines(text("testdata/claude-code/subagent-compact/hooks.jsonl")) {
		e := must(claudecode.Adapter{}.ParseHook(env, []byte(payload)))
		events, kinds = append(events, e), append(kinds, e.Kind)
	}
	equal(t, "compaction is neither a start nor a subagent", kinds[9:13], slices.Repeat([]agent.EventKind{agent.Other}, 4))
	equal(t, "background, await, injected", []bool{events[4].Background, events[4].AwaitReply, events[7].Injected, events[8].Background}, []bool{true, true, true, false})
	equal(t, "subagent", []string{string(kinds[6]), events[6].Subagent, events[6].Dir}, []string{"subagent_end", "a8339cc2e03e6df10", "/project"})
	failed := must(claudecode.Adapter{}.ParseHook(env, []byte(`{"hook_event_name":"StopFailure","session_id":"s","error":"rate_limit"}`)))
	equal(t, "failure", []string{string(failed.Status), failed.Error}, []string{"failed", "rate_limit"})
}

func TestTheCursorDoesNotGrowWithTheSession(t *testing.T) {
	records, parent := []string{claudeUser("u", "")}, "u"
	var sizes []int
	for range 2 {
		for range 200 {
			id := fmt.Sprintf("%05d", len(records))
			records, parent = append(records, claudeCall("c"+id, parent), claudeNote("n"+id, "c"+id)), "n"+id
		}
		s := decodeFile(t, write(t, filepath.Join(t.TempDir(), "t.jsonl"), lines(records...)))
		sizes = append(sizes, len(must(json.Marshal(s.cursor))))
	}
	if sizes[1] > sizes[0]+20 {
		t.Errorf("the cursor grew from %d to %d bytes", sizes[0], sizes[1])
	}
}
