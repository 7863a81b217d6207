package registry_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/agent/codex"
	"github.com/sessgit/sessgit/journal"
)

func rollout(kind, payload string) string {
	return `{"timestamp":"2026-01-01T00:00:00Z","type":"` + kind + `","payload":{` + payload + `}}`
}

func codexSays(role, text string) string {
	return rollout("response_item", `"type":"message","role":"`+role+`","content":[{"text":"`+text+`"}]`)
}

func codexEvent(kind, rest string) string { return rollout("event_msg", `"type":"`+kind+`"`+rest) }

func codexTurn(prompt string) string {
	return lines(codexEvent("task_started", ""), codexSays("user", prompt), codexSays("assistant", "re "+prompt), codexEvent("task_complete", ""))
}

const codexShell = `<user_shell_command>\n<command>\nls\n</command>\n<result>\nOutput:\n</command>\n</result>\n</user_shell_command>`

func codexTotal(input, cached int) string {
	return lines(codexEvent("token_count", fmt.Sprintf(`,"info":{"total_token_usage":{"input_tokens":%d,"cached_input_tokens":%d}}`, input, cached)))
}

func TestCodexRunningTotalsAndAnEarlyFork(t *testing.T) {
	history := codexTurn("one") + codexTotal(100, 0) + codexTotal(100, 0) + codexTurn("two") + codexTotal(250, 50)
	dir := t.TempDir()
	parent := decodeFile(t, write(t, filepath.Join(dir, "parent.jsonl"), lines(rollout("session_meta", `"id":"p"`))+history))
	equal(t, "parent", parent.own, journal.Usage{Input: 200, CacheRead: 50})
	for _, copiedHeader := range []string{"", lines(rollout("session_meta", `"id":"p"`))} {
		path := write(t, filepath.Join(dir, "child.jsonl"),
			lines(rollout("session_meta", `"id":"c","forked_from_id":"p"`))+copiedHeader+history+codexTurn("three")+codexTotal(300, 50))
		child := decodeFile(t, path)
		equal(t, "child's own and inherited", []journal.Usage{child.own, child.inherited}, []journal.Usage{{Input: 50}, parent.own})
		equal(t, "ids", []string{child.header.NativeID, child.header.ForkedFrom}, []string{"c", "p"})
		wantNothingNew(t, child, codex.Adapter{}, path)
	}
	equal(t, "a total that starts again", decodeText(t, history+codexTotal(30, 0)).own.Input, 230)
}

func basedOn(meta, thread string, size int) string {
	return lines(rollout("session_meta", fmt.Sprintf(`%s,"cwd":"/old","history_base":{"thread_id":%q,"end_byte_offset":%d}`, meta, thread, size)))
}

func TestCodexHistoryChains(t *testing.T) {
	const id = "01a2acec-8abf-71d3-88df-09b1a664a806"
	a, sessions := codex.Adapter{}, filepath.Join(t.TempDir(), "sessions")
	original := write(t, filepath.Join(sessions, "../archived_sessions/rollout-2026-"+id+".jsonl"), text(mainSample(a)))
	s := decodeFile(t, original)
	spent := s.own

	rewound := basedOn(`"id":"`+id+`","session_id":"`+id+`"`, id, int(s.turns[0].cut)) + codexTurn("instead")
	segment := write(t, filepath.Join(sessions, "2026/01/02/rollout-2026-"+id+"_segment.jsonl"), rewound+codexTurn("dropped"))
	s.readStream(a, segment).wantProblems()
	equal(t, "a rewind keeps the session and counts nothing twice", []any{s.header.NativeID, len(s.turns), s.own}, []any{id, 5, spent})
	if got := s.said(); strings.Contains(got, "Append") || !strings.HasSuffix(got, "Done: Create a.txt | instead | re instead | dropped | re dropped") {
		t.Errorf("after the rewind: %s", got)
	}
	wantNothingNew(t, s, a, segment)

	own := basedOn(`"id":"fork","forked_from_id":"`+id+`"`, "segment", len(rewound)) + codexTurn("forked") +
		lines(rollout("token_usage_record", `"thread_id":"fork","response_id":"r","usage":{"input_tokens":9}`))
	path := write(t, filepath.Join(sessions, "2026/01/03/rollout-2026-fork.jsonl"), own)
	fork := decodeFile(t, path)
	equal(t, "the fork's turns", fork.prompts(), []string{s.turns[0].Prompt, "instead", "forked"})
	equal(t, "own and inherited input", []int64{fork.own.Input, fork.inherited.Input}, []int64{9, 920})

	transcript, to := must(a.Open(path)), newTarget(t)
	defer transcript.Close()
	equal(t, "the file's own bytes", transcript.Size-transcript.Base, int64(len(own)))
	flat := must(a.WritePrefix(to, transcript.Section(0, transcript.Size)))
	equal(t, "flattened", wantWritten(t, a, to, flat).said(), fork.said())
	equal(t, "headers", strings.Count(text(flat.Path), `"session_meta"`), 1)
	equal(t, "folders", gjson.Get(text(flat.Path), `..#(type=="turn_context")#.payload.cwd`).Raw, fmt.Sprintf("[%q]", to.Dir))

	alone := decodeText(t, own)
	alone.wantProblems("1: the earlier history is missing")
	equal(t, "what is readable", alone.said(), "forked | re forked")
}

func TestCodexRewindAfterAHandOverRepeatsNothing(t *testing.T) {
	a, s := codex.Adapter{}, decodeText(t, lines(claudeUser("u", ""), claudeReply("a", "u")))
	w := must(a.WriteContext(newTarget(t), s.context()))
	handed := text(w.Path)
	s.cursor = w.Cursor
	s.read(a, write(t, w.Path, handed+codexTurn("one")), false)
	segment := strings.TrimSuffix(w.Path, ".jsonl") + "_segment.jsonl"
	s.readStream(a, write(t, segment, basedOn(`"id":"`+w.NativeID+`"`, w.NativeID, len(handed))+codexTurn("two")))
	equal(t, "conversation", s.said(), "u | a | two | re two")
	equal(t, "turns", s.prompts(), []string{"u", "one", "two"})
}

func TestCodexItemsAndStatuses(t *testing.T) {
	started := codexEvent("task_started", "")
	s := decodeText(t, codexTurn("gone")+lines(
		codexEvent("thread_rolled_back", `,"num_turns":1`),
		started, codexSays("user", "<environment_context>"), codexSays("user", "one"),
		rollout("response_item", `"type":"reasoning","summary":[{"text":"hm"}]`),
		rollout("response_item", `"type":"custom_tool_call","call_id":"c","name":"apply_patch","input":"*** x"`),
		rollout("response_item", `"type":"custom_tool_call_output","call_id":"c","output":[{"image_url":"data:image/png;base64,AA"}]`),
		codexSays("user", "steer"), codexEvent("turn_aborted", ""),
		started, codexSays("user", codexShell), codexEvent("task_complete", ""),
		started, codexSays("user", "two"), codexEvent("task_complete", `,"error":{"message":"400"}`),
	))
	equal(t, "conversation", s.said(), "one | call:c | c= | image/png:AA | steer | !ls | "+strings.ReplaceAll(codexShell, `\n`, "\n")+" | two")
	equal(t, "statuses", s.statuses(), []journal.Status{journal.Completed, journal.Interrupted, journal.Completed, journal.Failed})
	messages := s.context().Messages
	equal(t, "thinking and input", []string{messages[1].ThinkingText, messages[2].ToolCalls[0].Arguments}, []string{"hm", `{"input":"*** x"}`})

	compacted := decodeFile(t, "testdata/codex/compaction/transcript.jsonl").said()
	if strings.Contains(compacted, "Done: Create") || strings.Count(compacted, "Summary of the work") != 1 || strings.Contains(compacted, sampleDir) {
		t.Errorf("after compaction: %s", compacted)
	}
	equal(t, "synthetic", decodeText(t, text("testdata/codex/synthetic.jsonl")).said(), "List the files | call:toolu_1 | toolu_1=a.txt | There is one file.")
}

func TestCodexHandOverNamesTheUsersProvider(t *testing.T) {
	for config, want := range map[string]string{
		"": "openai", "[p]\nmodel_provider = \"x\"": "openai", "# model_provider = \"no\"\r\nmodel_provider='mine' # c\r\n": "mine",
	} {
		to := newTarget(t)
		write(t, filepath.Join(to.Env.Home, ".codex/config.toml"), config)
		w := must(codex.Adapter{}.WriteContext(to, journal.BuildContext(awkward())))
		equal(t, config, gjson.Get(text(w.Path), "payload.model_provider").Str, want)
	}
}
