//go:build unix

package modeltest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// agent plays Claude Code in a folder: it keeps a transcript, and sends the hooks' events.
type agent struct {
	id, path   string
	transcript []byte
	last       string // the id of the transcript's last line
	prompt     string // of the turn that it is in, if any
}

// hook sends the agent's next event. Edits between two events stand for its tools.
func (w *world) hook(f *folder) *call {
	if f.agent == nil || f.agent.prompt == "" && w.oneIn(4) {
		id := "00000000-0000-4000-8000-000000" + w.unique("0")
		f.agent = &agent{id: id, path: filepath.Join(f.home.Temp, id+".jsonl")}
	}
	a := f.agent
	event := map[string]any{"session_id": a.id, "transcript_path": a.path, "cwd": f.dir}
	switch {
	case a.prompt == "":
		a.prompt = w.unique("q")
		event["hook_event_name"], event["prompt"], event["prompt_id"] = "UserPromptSubmit", a.prompt, a.prompt
	default:
		answer := w.unique("a")
		w.say(a, "user", map[string]any{"content": a.prompt})
		w.say(a, "assistant", map[string]any{"id": answer, "stop_reason": "end_turn", "content": []any{map[string]any{"type": "text", "text": answer}}})
		event["hook_event_name"], event["last_assistant_message"], event["prompt_id"] = "Stop", answer, a.prompt
		a.prompt = ""
	}
	stdin, err := json.Marshal(event)
	w.must(err)
	w.note(f, "# the agent's session %s sends %s", a.id, event["hook_event_name"])
	return &call{name: "hook", in: f, args: []string{"hook", "claude-code"}, stdin: string(stdin), check: w.checkHookRecorded}
}

func (w *world) say(a *agent, role string, message map[string]any) {
	message["role"] = role
	id := w.unique("u")
	fields := map[string]any{"type": role, "uuid": id, "sessionId": a.id, "promptId": a.prompt, "message": message}
	if a.last != "" {
		fields["parentUuid"] = a.last
	}
	line, err := json.Marshal(fields)
	w.must(err)
	a.last, a.transcript = id, fmt.Appendf(a.transcript, "%s\n", line)
	w.must(os.WriteFile(a.path, a.transcript, 0o600))
}

// checkHookRecorded looks for the files in every session, since a hook does not say which it used.
func (w *world) checkHookRecorded(o *outcome) {
	f := o.in
	for _, id := range f.store.order {
		if tip := f.store.sessions.tip(id); tip.files != nil && o.before[f].mismatch(tip.files) == "" {
			f.session = id
			return
		}
	}
	w.Fatalf("after the hook, no session ends with the files of %s", f)
}
