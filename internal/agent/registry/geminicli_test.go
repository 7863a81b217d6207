package registry_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/agent/geminicli"
	"github.com/sessgit/sessgit/journal"
)

const geminiHeader = `{"sessionId":"s","projectHash":"h"}`

func geminiUser(id string) string {
	return `{"id":"` + id + `","type":"user","content":[{"text":"` + id + `"}]}`
}

func geminiReply(id, text string, output int) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","model":"m","content":%q,"tokens":{"input":10,"output":%d}}`, id, text, output)
}

func TestGeminiEditsAreApplied(t *testing.T) {
	start := lines(geminiHeader, geminiUser("u1"), geminiReply("g1", "draft", 1), geminiReply("g1", "final", 5),
		`{"$set":{"summary":"the title"}}`, geminiUser("u2"), geminiReply("g2", "two", 2))
	for edit, want := range map[string]string{
		`{"$rewindTo":"u2"}`:                              "u1 | final",
		`{"$rewindTo":"g2"}`:                              "u1 | final | u2",
		`{"$rewindTo":"u1"}`:                              "",
		`{"$patch":{"removeIds":["u2","g2"]}}`:            "u1 | final",
		`{"$set":{"messages":[` + geminiUser("x") + `]}}`: "x",
		`{"$set":{"messages":[` + geminiReply("g2", "two", 2) + "," + geminiUser("x") + `]}}`: "u1 | final | u2 | two | x",
		geminiReply("g1", "final", 5): "u1 | final | u2 | two",
	} {
		s := decodeText(t, start+lines(edit))
		equal(t, edit, s.said(), want)
		equal(t, "dropped messages still count, once", s.own, journal.Usage{Input: 20, Output: 7})
		equal(t, "title and reply", []string{s.title, s.turns[0].Reply}, []string{"the title", "final"})
		s.wantProblems()
		equal(t, edit+" and a prompt", decodeText(t, start+lines(edit, geminiUser("u3"))).said(), strings.TrimPrefix(want+" | u3", " | "))
	}
	rewound := decodeText(t, start+lines(`{"$rewindTo":"u2"}`, geminiUser("u3")))
	equal(t, "a rewound turn's bytes stop before the rewind", rewound.turns[1].cut, int64(len(start)))
	decodeText(t, start+lines(`{"$rewindTo":"none"}`)).wantProblems(`8: the rewind to message "none"`)
}

func TestGeminiCompressionKeepsTheOriginals(t *testing.T) {
	equal(t, "conversation", decodeFile(t, "testdata/gemini-cli/compaction/transcript.jsonl").said(),
		"<state_snapshot>Summary of the work so far.</state_snapshot> | Talk only | Reply: Talk only | More talk | Reply: More talk | After the summary | Reply: After the summary")
	equal(t, "synthetic", decodeText(t, text("testdata/gemini-cli/synthetic.jsonl")).said(), "List the files | call:toolu_1 | toolu_1=a.txt | There is one file.")
}

const geminiDocument = `{
  "sessionId": "old",
  "projectHash": "h",
  "messages": [
    {"id": "u1", "timestamp": "2025-08-01T10:00:00.000Z", "type": "user", "content": "one"},
    {
      "id": "g1", "type": "gemini", "content": "re one",
      "thoughts": [{"subject": "Plan", "description": "hm"}],
      "tokens": {"input": 10, "cached": 4, "output": 2, "thoughts": 1}
    },
    {"id": "u2", "type": "user", "content": "two"},
    {"id": "e", "type": "error", "content": "quota"}
  ],
  "summary": "the title"
}
`

func TestGeminiSingleJSON(t *testing.T) {
	a, to := geminicli.Adapter{}, newTarget(t)
	path := filepath.Join(to.Env.Home, ".gemini/tmp", fmt.Sprintf("%x", sha256.Sum256([]byte(to.Dir))), "chats/session-1.json")
	for _, document := range []string{geminiDocument, "\ufeff" + strings.ReplaceAll(geminiDocument, "\n", "\r\n"), strings.ReplaceAll(geminiDocument, "\n", "")} {
		s := decodeFile(t, write(t, path, document))
		s.wantProblems()
		equal(t, "found", must(a.Find(to.Env, to.Dir)), []string{path})
		equal(t, "facts", []string{s.header.NativeID, s.title, s.said(), s.context().Messages[1].ThinkingText}, []string{"old", "the title", "one | re one | two", "Plan\nhm"})
		equal(t, "usage", s.own, journal.Usage{Input: 6, CacheRead: 4, Output: 3, Reasoning: 1})
		equal(t, "statuses", s.statuses(), []journal.Status{journal.Completed, journal.Failed})
		equal(t, "read to its end", s.cursor.Offset, int64(len(document)))
		wantNothingNew(t, s, a, path)

		fork := newTarget(t)
		w := must(a.WritePrefix(fork, strings.NewReader(document[:s.turns[0].cut])))
		equal(t, "a fork of turn 1", wantWritten(t, a, fork, w).said(), "one | re one")
	}
	torn := decodeFile(t, write(t, path, geminiDocument[:strings.Index(geminiDocument, `"two"`)]))
	equal(t, "what is readable", torn.said(), "one | re one")
	torn.wantProblems("10: the JSON is cut off")
}

func TestGeminiFoldersAndSubagents(t *testing.T) {
	a, to := geminicli.Adapter{}, newTarget(t)
	write(t, filepath.Join(to.Env.Home, ".gemini/projects.json"), `{"projects":{"/other":"new-f-older"}}`)
	first := must(a.WriteContext(to, journal.BuildContext(awkward())))
	chats := filepath.Join(to.Env.Home, ".gemini/tmp/new-f-older-1/chats")
	equal(t, "another project's name is not taken", filepath.Dir(first.Path), chats)
	equal(t, "the folder is used again", filepath.Dir(must(a.WriteContext(to, journal.BuildContext(awkward()))).Path), chats)

	child := write(t, filepath.Join(chats, first.NativeID, "c.jsonl"), lines(`{"sessionId":"c","kind":"subagent"}`, geminiUser("task")))
	transcript := must(a.Open(first.Path))
	defer transcript.Close()
	equal(t, "subagents", must(transcript.Subagents()), []string{child})
	equal(t, "parent", decodeFile(t, child).header.Parent, first.NativeID)
}
