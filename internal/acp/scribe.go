package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/journal"
)

// customUpdate is the custom type of an entry that holds an update as it came.
const customUpdate = "acp_update"

// scribe turns a stream of updates into journal entries: whole messages, with the
// tool calls in the assistant's and a result for each.
type scribe struct {
	inTurn    bool
	open      *openMessage
	tools     map[string]*tool
	terminals map[string]string // the output that the editor last reported, by id
	lastID    string            // of the latest message or tool call, as the agent calls it
}

// openMessage is a message that may still grow.
type openMessage struct {
	role           journal.Role
	id, model      string
	text, thinking strings.Builder
	parts          []journal.Part
	calls          []*tool
}

// tool is a tool call, with every patch so far applied.
type tool struct {
	id                string
	fields            raw
	written, finished bool
}

func newScribe() scribe { return scribe{tools: map[string]*tool{}, terminals: map[string]string{}} }

// take returns the entries that an update completes.
func (s *scribe) take(update raw, model string) []journal.Entry {
	switch kind := kindOf(update); kind {
	case userChunk, agentChunk, thoughtChunk:
		return s.takeChunk(kind, update, model)
	case "tool_call", "tool_call_update":
		return s.takeTool(update, model)
	case "":
		return nil
	}
	data := json.RawMessage(strings.ToValidUTF8(string(update), "\ufffd"))
	return append(s.flush(), journal.Entry{Type: journal.TypeCustom, Follow: true, CustomType: customUpdate, Data: data})
}

func (s *scribe) takeChunk(kind string, update raw, model string) (entries []journal.Entry) {
	role, id, block := journal.Assistant, update.text("messageId"), update.at("content")
	if kind == userChunk {
		role = journal.User
	}
	if m := s.open; m != nil {
		// A thought has an id of its own, yet belongs to the message that follows it.
		spoken := m.text.Len() > 0 || len(m.parts) > 0
		if m.role != role || len(m.calls) > 0 || spoken && (kind == thoughtChunk || id != "" && m.id != "" && id != m.id) {
			entries = s.flush()
		}
	}
	m := s.message(role, model)
	s.lastID = id
	switch {
	case kind == thoughtChunk:
		m.thinking.WriteString(block.text("text"))
		return entries
	case block.text("type") == "text":
		m.text.WriteString(block.text("text"))
	default:
		m.parts = append(m.parts, partOf(block))
	}
	m.id = cmp.Or(id, m.id)
	return entries
}

func (s *scribe) message(role journal.Role, model string) *openMessage {
	if s.open == nil {
		s.open = &openMessage{role: role}
		if role == journal.Assistant {
			s.open.model = model
		}
	}
	return s.open
}

// takeTool applies a patch. A call is written once it runs, because its input may
// stream in while it is pending.
func (s *scribe) takeTool(patch raw, model string) (entries []journal.Entry) {
	id := patch.text("toolCallId")
	t := s.tools[id]
	if id == "" || t != nil && t.finished && kindOf(patch) != "tool_call" {
		return nil
	}
	if t == nil || t.finished {
		if s.open != nil && s.open.role != journal.Assistant {
			entries = s.flush()
		}
		t = &tool{id: id, fields: "{}"}
		s.tools[id] = t
		m := s.message(journal.Assistant, model)
		m.calls = append(m.calls, t)
	}
	s.lastID = id
	for _, name := range []string{"title", "name", "kind", "status", "locations", "rawInput", "content", "rawOutput"} {
		if value := patch.get(name); value.Type != gjson.Null {
			t.fields = t.fields.with(name, raw(value.Raw))
		}
	}
	status := t.fields.text("status")
	if status != "" && status != "pending" && !t.written {
		entries = append(entries, s.flush()...)
	}
	if status == "completed" || status == "failed" {
		entries = append(append(entries, s.flush()...), s.result(t, status == "failed")...)
	}
	return entries
}

// permission writes the call that the agent asks about: it runs as soon as the user agrees.
func (s *scribe) permission(toolCall raw) []journal.Entry {
	if s.tools[toolCall.text("toolCallId")] == nil {
		return nil
	}
	return append(s.takeTool(toolCall, ""), s.flush()...)
}

// draft returns the open message as it stands, if there is one.
func (s *scribe) draft() (journal.Message, bool) {
	open := s.open
	if open == nil {
		return journal.Message{}, false
	}
	m := journal.Message{Role: open.role, Text: open.text.String(), ThinkingText: open.thinking.String(), Parts: open.parts, Model: open.model, Extra: extra("{}")}
	for _, t := range open.calls {
		m.ToolCalls, m.StopReason = append(m.ToolCalls, t.call()), "tool_use"
	}
	return m, m.Text != "" || m.ThinkingText != "" || len(m.Parts)+len(m.ToolCalls) > 0
}

// flush ends the open message.
func (s *scribe) flush() (entries []journal.Entry) {
	if m, ok := s.draft(); ok {
		entries = append(entries, journal.NewMessage(m))
		for _, t := range s.open.calls {
			t.written = true
			if s.inTurn {
				kind := t.fields.text("kind")
				entries = append(entries, journal.Entry{Type: journal.TypeToolStart, ToolCallID: t.id, Name: t.name(), ReadOnly: kind == "read" || kind == "search" || kind == "think"})
			}
		}
	}
	s.open = nil
	return entries
}

// finish ends a turn, or the stretch between two. Calls still open get no result.
func (s *scribe) finish(stopReason string) []journal.Entry {
	entries := s.flush()
	if len(entries) > 0 && entries[0].Message.Role == journal.Assistant {
		entries[0].Message.StopReason = cmp.Or(entries[0].Message.StopReason, stopReason)
	}
	s.inTurn = false
	clear(s.tools)
	clear(s.terminals)
	return entries
}

func (t *tool) name() string { return cmp.Or(t.fields.text("name"), t.fields.text("kind"), "tool") }

func (t *tool) call() journal.ToolCall {
	shown := raw("{}").with("title", t.fields.at("title")).with("kind", t.fields.at("kind")).with("locations", t.fields.at("locations"))
	// Some agents send no input, and say in the title what the call does.
	arguments := cmp.Or(t.fields.at("rawInput"), raw("{}").with("title", t.fields.at("title")))
	return journal.ToolCall{ID: t.id, Name: t.name(), Arguments: string(arguments), Extra: extra(shown)}
}

func (s *scribe) result(t *tool, failed bool) []journal.Entry {
	m := journal.Message{Role: journal.ToolResult, ToolCallID: t.id, Name: t.name(), IsError: failed}
	var texts []string
	var diffs []raw
	for _, item := range t.fields.items("content") {
		switch block := item.at("content"); {
		case item.text("type") == "diff":
			diffs = append(diffs, item)
		case item.text("type") == "terminal": // Its id dies with the editor; its output does not.
			if output := s.terminals[item.text("terminalId")]; output != "" {
				texts = append(texts, output)
			}
		case block.text("type") == "text":
			texts = append(texts, block.text("text"))
		case block != "":
			m.Parts = append(m.Parts, partOf(block))
		}
	}
	if m.Text = strings.Join(texts, "\n"); m.Text == "" {
		m.Text = t.fields.get("rawOutput").String()
	}
	if len(diffs) > 0 {
		m.Extra = extra(raw("{}").with("diffs", array(diffs...)))
	}
	t.finished, t.fields = true, ""
	entries := []journal.Entry{journal.NewMessage(m)}
	if s.inTurn {
		end := journal.Entry{Type: journal.TypeToolEnd, ToolCallID: t.id, Name: m.Name, Status: journal.Completed}
		if failed {
			end.Status = journal.Failed
		}
		entries = append(entries, end)
	}
	return entries
}
