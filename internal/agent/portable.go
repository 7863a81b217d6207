package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/journal"
)

// Portable reduces a conversation to what every agent and model accepts: user,
// assistant and tool result messages, none empty, with a user's first; each call
// answered at once, under a plain unique id and with an object for arguments;
// inline images as the only parts. The notes say what was lost on the way.
func Portable(c journal.Context) (messages []journal.Message, notes []string) {
	p := porter{callIDs: map[string]string{}, used: map[string]bool{}}
	for _, m := range c.Agent("", "").Messages {
		p.add(m)
	}
	if len(p.messages) > 0 && p.messages[0].Role != journal.User {
		p.messages = slices.Insert(p.messages, 0, journal.Message{Role: journal.User, Text: "Continue.", Hidden: true})
	}
	p.note("The earlier agent's system prompt, model, permissions and token counts do not carry over.")
	return p.messages, p.notes
}

type porter struct {
	messages []journal.Message
	notes    []string
	callIDs  map[string]string // the latest new id for each old one
	used     map[string]bool
}

func (p *porter) note(text string) {
	if !slices.Contains(p.notes, text) {
		p.notes = append(p.notes, text)
	}
}

func (p *porter) add(old journal.Message) {
	m := journal.Message{Role: old.Role, Text: old.Text, Hidden: old.Hidden, IsError: old.IsError}
	p.addParts(&m, old.Parts)
	if old.ThinkingText != "" {
		p.note("Thinking does not carry over: only the model that wrote it can read it back.")
	}
	switch old.Role {
	case journal.User:
	case journal.Assistant:
		m.ToolCalls = p.calls(old.ToolCalls)
	case journal.ToolResult:
		m.ToolCallID, m.Name = p.callIDs[old.ToolCallID], plainName(old.Name)
		m.Text = cmp.Or(m.Text, "(no output)")
	default:
		m.Role, m.Hidden = journal.User, true
		p.note("Standing instructions carry over as a user message.")
	}
	if m.Role != journal.ToolResult && strings.TrimSpace(m.Text) == "" {
		m.Text = ""
		if len(m.Parts)+len(m.ToolCalls) == 0 {
			return
		}
	}
	if n := len(p.messages); n > 0 && m.Role == journal.Assistant && p.messages[n-1].Role == journal.Assistant {
		last := &p.messages[n-1]
		last.Text, last.ToolCalls = JoinText(last.Text, m.Text), append(last.ToolCalls, m.ToolCalls...)
		return
	}
	p.messages = append(p.messages, m)
}

func (p *porter) addParts(m *journal.Message, parts []journal.Part) {
	for _, part := range parts {
		switch {
		case part.Data != "" && strings.HasPrefix(part.MediaType, "image/") && m.Role != journal.Assistant:
			m.Parts = append(m.Parts, journal.Part{Type: "image", MediaType: part.MediaType, Data: part.Data})
		case part.Text != "" || part.URI != "":
			m.Text = JoinText(m.Text, JoinText(part.URI, part.Text))
		default:
			p.note("Attachments other than the images that the model was shown do not carry over.")
		}
	}
}

func (p *porter) calls(old []journal.ToolCall) []journal.ToolCall {
	var calls []journal.ToolCall
	for _, call := range old {
		id := plainName(call.ID)
		for n := len(p.used); p.used[id]; n++ {
			id = fmt.Sprintf("call_%d", n)
		}
		p.used[id], p.callIDs[call.ID] = true, id
		arguments := cmp.Or(strings.TrimSpace(call.Arguments), "{}")
		if !isObject(arguments) {
			arguments = `{"input":` + Quote(call.Arguments) + `}`
		}
		calls = append(calls, journal.ToolCall{ID: id, Name: plainName(call.Name), Arguments: arguments})
		p.note("Earlier tool calls keep their tools' names and paths; they are history, and are not run again.")
	}
	return calls
}

// plainName fits a tool's name or a call's id to the strictest of the model APIs.
func plainName(name string) string {
	const longest = 64
	name = strings.Map(func(r rune) rune {
		if r == '-' || IsAlphanumeric(r) {
			return r
		}
		return '_'
	}, cmp.Or(name, "unknown"))
	return name[:min(len(name), longest)]
}

// IsAlphanumeric reports whether r is an ASCII letter or digit.
func IsAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
