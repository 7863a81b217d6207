package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// drain waits for a matching message, and forgets all so far.
func (p *peer) drain(match func(message) bool) {
	for range p.news {
		p.mu.Lock()
		found := len(p.got) > 0 && match(p.got[len(p.got)-1])
		p.got, p.taken = nil, map[int]bool{}
		p.mu.Unlock()
		if found {
			return
		}
	}
}

// BenchmarkStreamedUpdate is the time from an agent's write to the editor's read, one
// update at a time. Every fiftieth is a tool call, which is synced to the journal.
func BenchmarkStreamedUpdate(b *testing.B) {
	r := newWorld(b).start(setup{})
	request, prompt := r.begin(r.newSession(), "stream")
	for i := 0; b.Loop(); i++ {
		if i%50 == 0 {
			r.agent.update(prompt.session(), raw(`{"sessionUpdate":"tool_call","status":"completed"}`).withText("toolCallId", fmt.Sprint(i)))
		} else {
			r.agent.say(prompt.session(), "a few streamed words ")
		}
		r.editor.drain(func(m message) bool { return m.method == methodUpdate })
	}
	r.end(request, prompt, "end_turn")
}

func BenchmarkLoad10000Entries(b *testing.B) {
	w := newWorld(b)
	s := must(w.store().Create(b.Context(), session.Options{Workspace: w.dir}))
	var entries []journal.Entry
	for i := range 2500 {
		text, id := strings.Repeat("some words ", 30), fmt.Sprint("call", i)
		entries = append(entries,
			journal.NewMessage(journal.Message{Role: journal.User, Text: text}),
			journal.NewMessage(journal.Message{Role: journal.Assistant, ToolCalls: []journal.ToolCall{{ID: id, Name: "read", Arguments: `{"path":"a"}`}}}),
			journal.NewMessage(journal.Message{Role: journal.ToolResult, ToolCallID: id, Name: "read", Text: text}),
			journal.NewMessage(journal.Message{Role: journal.Assistant, Text: text}))
	}
	must(s.Append(b.Context(), entries...))
	must(s.Snapshot(b.Context(), session.SnapshotOptions{}))
	r := w.start(setup{})
	id := r.ok("session/list", "{}").text("sessions.0.sessionId")
	for b.Loop() {
		r.request("session/load", w.about(id))
		r.editor.drain(message.isResponse)
		r.ok("session/close", sessionParams(id))
	}
}
