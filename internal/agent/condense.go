package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/journal"
)

// Sizes are in bytes, since each model counts tokens in its own way.
const (
	bytesPerToken = 3   // code takes about 3.5, prose 4, and a Chinese character 3
	framing       = 60  // what a message or call costs beside its text
	leastText     = 200 // a shorter excerpt tells nothing
	longestGist   = 160
)

const digestLabel = "This conversation was too long to hand over whole. Below is a condensed record of its earlier part, " +
	"without tool output or images. That work is done: do not repeat it. " +
	"The commands `sessgit log`, `sessgit show @N --full` and `sessgit search TEXT` give what is left out."

// condense makes the messages fit in budget bytes. The opening, which holds the task
// or a summary, and the newest work stay as messages. What lies between becomes a digest.
func (p *porter) condense(budget int) {
	if sizeOf(p.messages) <= budget {
		return
	}
	older := exchanges(p.messages)
	var first []journal.Message
	for len(older) > 0 && older[0][0].Role == journal.User {
		next := shortenAll(older[0], budget/6)
		if sizeOf(first)+sizeOf(next) > budget/4 {
			break
		}
		first, older = append(first, next...), older[1:]
	}
	var kept [][]journal.Message
	for room := budget / 2; len(older) > 0; older = older[:len(older)-1] {
		next := shortenAll(older[len(older)-1], budget/4)
		if room -= sizeOf(next); room < 0 {
			break
		}
		kept = append(kept, next)
	}
	slices.Reverse(kept)
	between, newest := slices.Concat(older...), slices.Concat(kept...)
	if len(between) == 0 {
		p.note("To fit the agent's context window, the middle of very long messages is left out.")
	} else {
		p.note(fmt.Sprintf("To fit the agent's context window, older work (%d of %s) is condensed, without its tool output and images, and very long messages lose their middle.",
			len(between), term.Counted(len(p.messages), "message")))
		text := digest(between, budget-sizeOf(first)-sizeOf(newest)-framing)
		first = append(first, journal.Message{Role: journal.User, Text: text, Hidden: true})
	}
	p.messages = append(first, newest...)
}

func sizeOf(messages []journal.Message) (size int) {
	for i := range messages {
		size += framing + len(messages[i].Text)
		for _, call := range messages[i].ToolCalls {
			size += framing + len(call.Name) + len(call.Arguments)
		}
	}
	return size
}

// exchanges groups each message with the results of its calls, from which no cut may part it.
func exchanges(messages []journal.Message) (groups [][]journal.Message) {
	for len(messages) > 0 {
		n := 1 + len(messages[0].ToolCalls)
		groups, messages = append(groups, messages[:n]), messages[n:]
	}
	return groups
}

// shortenAll returns a copy of an exchange whose texts and arguments share about limit bytes.
func shortenAll(exchange []journal.Message, limit int) []journal.Message {
	exchange = slices.Clone(exchange)
	if sizeOf(exchange) <= limit {
		return exchange
	}
	share := max(leastText, limit/(len(exchange)+len(exchange[0].ToolCalls)))
	for i := range exchange {
		m := &exchange[i]
		m.Text, m.ToolCalls = history.Shorten(m.Text, share), slices.Clone(m.ToolCalls)
		for j, call := range m.ToolCalls {
			if len(call.Arguments) > share {
				m.ToolCalls[j].Arguments = asInput(history.Shorten(call.Arguments, share/2)) // quoting can double it
			}
		}
	}
	return exchange
}

// digest tells of messages in at most budget bytes. It shortens every turn alike, and
// drops the oldest only when that is not enough.
func digest(messages []journal.Message, budget int) string {
	turns := outlines(messages)
	// The last prompt may be the one that the newest work answers.
	last := turns[len(turns)-1].render(budget / 10) // three sections, which indenting can double
	turns = turns[:len(turns)-1]
	room := budget - len(digestLabel) - len(last) - framing
	var sections []string
	for limit := budget; limit >= leastText && len(sections) < len(turns); limit = limit * 3 / 4 {
		sections = newestWithin(turns, limit, room)
	}
	if dropped := len(turns) - len(sections); dropped > 0 {
		sections = slices.Insert(sections, 0, fmt.Sprintf("\n\n[Left out altogether: %s.]", term.Counted(dropped, "earlier turn")))
	}
	return digestLabel + strings.Join(sections, "") + last
}

// newestWithin renders as many of the last turns as fit in room bytes.
func newestWithin(turns []outline, limit, room int) (sections []string) {
	for _, turn := range slices.Backward(turns) {
		section := turn.render(limit)
		if room -= len(section); room < 0 {
			break
		}
		sections = append(sections, section)
	}
	slices.Reverse(sections)
	return sections
}

// outline is a turn without its tool output, which in a user's message could pass for the user's words.
type outline struct {
	prompt, reply string
	work          []string // calls, and what the assistant said between them
}

func outlines(messages []journal.Message) []outline {
	var turns []outline
	for i := range messages {
		m := &messages[i]
		if m.Role == journal.User || len(turns) == 0 {
			turns = append(turns, outline{})
		}
		turn := &turns[len(turns)-1]
		switch {
		case m.Role == journal.User && m.Hidden:
			turn.prompt = "(not typed by the user) " + m.Text
		case m.Role == journal.User:
			turn.prompt = m.Text
		case m.Role == journal.Assistant && len(m.ToolCalls) == 0:
			turn.reply = m.Text
		case m.Text != "" && m.Role == journal.Assistant:
			turn.work = append(turn.work, m.Text)
		}
		for _, call := range m.ToolCalls {
			turn.work = append(turn.work, fmt.Sprintf("(called %s: %s)", call.Name, strings.Join(strings.Fields(history.Shorten(history.Gist(call), longestGist)), " ")))
		}
	}
	return turns
}

func (o outline) render(limit int) string {
	return section("user", o.prompt, limit) + section("assistant, at work", strings.Join(o.work, "\n"), limit) + section("assistant", o.reply, limit)
}

// section indents its text, so that none can pose as another speaker.
func section(speaker, text string, limit int) string {
	if text == "" {
		return ""
	}
	return "\n\n[" + speaker + "]\n " + strings.ReplaceAll(history.Shorten(text, limit), "\n", "\n ")
}
