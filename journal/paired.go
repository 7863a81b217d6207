package journal

import "fmt"

// Paired returns a copy of c in which each message that calls tools is
// directly followed by one result for each call, as model APIs demand. A
// compaction, a fork or a crash can part them.
//
// A result that came late moves up to its call. A call with no result gets an
// error result whose text starts with "interrupted". A result with no call
// becomes the user's text, so that nothing the model saw is lost.
func (c Context) Paired() Context {
	results, placed := matchResults(c.Messages)
	messages := make([]Message, 0, len(c.Messages))
	for i := range c.Messages {
		switch m := &c.Messages[i]; {
		case m.Role != ToolResult:
			messages = append(messages, m.Clone())
			messages = appendResults(messages, m.ToolCalls, results[i])
		case !placed[i]:
			messages = append(messages, resultAsText(m.Clone()))
		}
	}
	return Context{Messages: messages, Model: c.Model, ActiveTools: append([]string{}, c.ActiveTools...)}
}

// matchResults returns the results that belong to each message, by position,
// and marks the positions of those results. Some providers use an id again,
// so a result answers the latest call with its id.
func matchResults(messages []Message) (results map[int][]*Message, placed []bool) {
	type openCalls struct{ at, count int }
	open := map[string]openCalls{}
	results, placed = map[int][]*Message{}, make([]bool, len(messages))
	for i := range messages {
		m := &messages[i]
		if m.Role == ToolResult {
			if calls := open[m.ToolCallID]; calls.count > 0 {
				open[m.ToolCallID] = openCalls{calls.at, calls.count - 1}
				results[calls.at], placed[i] = append(results[calls.at], m), true
			}
			continue
		}
		for _, call := range m.ToolCalls {
			calls := open[call.ID]
			if calls.at != i {
				calls.count = 0
			}
			open[call.ID] = openCalls{i, calls.count + 1}
		}
	}
	return results, placed
}

func appendResults(messages []Message, calls []ToolCall, results []*Message) []Message {
	answered := map[string]int{}
	for _, result := range results {
		messages = append(messages, result.Clone())
		answered[result.ToolCallID]++
	}
	for _, call := range calls {
		answered[call.ID]--
		if answered[call.ID] < 0 {
			messages = append(messages, Message{
				Role: ToolResult, ToolCallID: call.ID, Name: call.Name, IsError: true,
				Text: "interrupted: no result was recorded, so this call may or may not have taken effect",
			})
		}
	}
	return messages
}

func resultAsText(m Message) Message {
	label := "Result"
	if m.IsError {
		label = "Error"
	}
	text := fmt.Sprintf("%s of an earlier call to the tool %q:\n\n%s", label, m.Name, m.Text)
	return Message{Role: User, Text: text, Parts: m.Parts, Hidden: m.Hidden}
}
