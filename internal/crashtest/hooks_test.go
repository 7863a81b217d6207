//go:build unix

package crashtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/snapshot"
)

const agentSession = "00000000-0000-4000-8000-000000000001"

// hookEvent is what Claude Code sends for turn n, which asks qN and answers aN.
func hookEvent(name string, n int) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"transcript_path":"$STATE/transcript.jsonl","cwd":"$STATE/work",`+
		`"prompt_id":"p%d","prompt":"q%[3]d","last_assistant_message":"a%[3]d"}`, name, agentSession, n)
}

func (w *world) hook(name string, n int) {
	w.Helper()
	cmd := w.command("hook", "claude-code")
	cmd.Stdin = w.input(hookEvent(name, n))
	w.home.MustRun(cmd)
}

// act does the agent's part of turn n, and returns its whole transcript.
func (w *world) act(n int) (transcript string) {
	for i, parent := 1, "null"; i <= n; i++ {
		line := `{"type":%[1]q,"uuid":"%[1]s%[2]d","parentUuid":%[3]s,"sessionId":%[4]q,"promptId":"p%[2]d","message":{"role":%[1]q,%[5]s}}` + "\n"
		transcript += fmt.Sprintf(line, "user", i, parent, agentSession, fmt.Sprintf(`"content":"q%d"`, i))
		transcript += fmt.Sprintf(line, "assistant", i, fmt.Sprintf(`"user%d"`, i), agentSession,
			fmt.Sprintf(`"id":"m%d","stop_reason":"end_turn","content":[{"type":"text","text":"a%[1]d"}]`, i))
		parent = fmt.Sprintf(`"assistant%d"`, i)
	}
	w.must(os.WriteFile(filepath.Join(w.state, "transcript.jsonl"), []byte(transcript), 0o600))
	w.shell(fmt.Sprintf("echo %d >a", n))
	return transcript
}

// agentGoesOn ignores how the hook fared, as an agent does. Its next turn must
// bring the one session level with the transcript.
func agentGoesOn(tr *trial) {
	tr.act(1)
	tr.hook("UserPromptSubmit", 2)
	transcript := tr.act(2)
	tr.hook("Stop", 2)
	id := tr.current()
	if got := tr.messages(id); !slices.Equal(got, []string{"q1", "a1", "q2", "a2"}) {
		tr.Fatalf("the journal holds %q", got)
	}
	tr.wantTurn(tr.completeTurns(id), "q2", "a", "2\n")
	tr.read(func(store *snapshot.Store) {
		var stored strings.Builder
		tr.must(store.WriteNative(&stored, tr.history(id)[0].Snapshot, 0))
		ids, err := store.Sessions()
		tr.must(err)
		if ids = slices.DeleteFunc(ids, func(id string) bool { return tr.messages(id) == nil }); len(ids) != 1 || stored.String() != transcript {
			tr.Fatalf("the sessions are %q, and the transcript is %q", ids, &stored)
		}
	})
}

func hookScenarios() []scenario {
	hook := []string{"hook", "claude-code"}
	return []scenario{{
		name: "hook-stop", slow: true, args: hook, stdin: hookEvent("Stop", 1), goOn: agentGoesOn,
		prepare: func(w *world) {
			someFiles(w)
			w.hook("UserPromptSubmit", 1)
			w.act(1)
		},
		done: func(tr *trial) { tr.wantTurn(tr.completeTurns(tr.current()), "q1", "a", "1\n") },
	}, {
		name: "hook-first-prompt", slow: true, args: hook, stdin: hookEvent("UserPromptSubmit", 1), goOn: agentGoesOn,
		prepare: func(w *world) {
			someFiles(w)
			w.sessgit("enable", "claude-code")
		},
		done: func(tr *trial) { tr.wantTip(tr.current(), tr.files) },
	}}
}
