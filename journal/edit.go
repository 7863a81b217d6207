package journal

import "encoding/json"

const customContextEdit = "context_edit"

type contextEdit struct {
	TargetID string   `json:"target_id"`
	Content  *Message `json:"content"`
}

// NewContextEdit returns a custom entry that changes what the model sees of the
// message in an earlier entry: its text, parts, thinking and tool calls become
// those of content, and with nil it is left out. The journal keeps the original.
// The entry follows the current leaf, and has no id yet.
func NewContextEdit(targetID string, content *Message) (Entry, error) {
	if content != nil {
		// A message is read only with a role, though the target keeps its own.
		content = &Message{Role: User, Text: content.Text, Parts: content.Parts, ThinkingText: content.ThinkingText, ToolCalls: content.ToolCalls}
	}
	data, err := json.Marshal(contextEdit{targetID, content})
	return Entry{Type: TypeCustom, Follow: true, CustomType: customContextEdit, Data: data}, err
}

// contextEdits maps the ids of entries to the content that the last edit gives each.
func contextEdits(path []Entry) map[string]*Message {
	edits := map[string]*Message{}
	for i := range path {
		if e := &path[i]; e.Type == TypeCustom && e.CustomType == customContextEdit {
			// A harness may have its own use for the name.
			var edit contextEdit
			if json.Unmarshal(e.Data, &edit) == nil && edit.TargetID != "" {
				edits[edit.TargetID] = edit.Content
			}
		}
	}
	return edits
}

// appendEdited appends a copy of an entry's message, as the edits leave it.
func appendEdited(messages []Message, e *Entry, edits map[string]*Message) []Message {
	content, edited := edits[e.ID]
	if edited && content == nil {
		return messages
	}
	m := e.Message.Clone()
	if edited {
		m.Text, m.Parts, m.ThinkingText, m.ToolCalls = content.Text, content.Parts, content.ThinkingText, content.ToolCalls
	}
	return append(messages, m)
}
