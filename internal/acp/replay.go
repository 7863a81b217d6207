package acp

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	"github.com/tidwall/pretty"

	"github.com/sessgit/sessgit/journal"
)

// replay yields the updates that show a conversation to an editor with the given
// capabilities. Each message's text is one chunk.
func replay(path []journal.Entry, capabilities raw) iter.Seq[raw] {
	return func(yield func(raw) bool) {
		r := replayer{capabilities: capabilities}
		for _, e := range compacted(path) {
			for _, update := range r.updates(e) {
				if !yield(update) {
					return
				}
			}
		}
		for _, update := range r.failOpenCalls() {
			if !yield(update) {
				return
			}
		}
	}
}

// compacted puts the last compaction's summary in place of what it covers, unless
// that was recorded from an editor, where the user has seen it in full.
func compacted(path []journal.Entry) []journal.Entry {
	end := len(path)
	for end > 0 && path[end-1].Type != journal.TypeCompaction {
		end--
	}
	if slices.ContainsFunc(path[:end], func(e journal.Entry) bool { return e.Message != nil && fromEditor(*e.Message) }) {
		return path
	}
	var shown []journal.Entry
	for _, m := range journal.BuildContext(path[:end]).Messages {
		shown = append(shown, journal.NewMessage(m))
	}
	return append(shown, path[end:]...)
}

func fromEditor(m journal.Message) bool { return m.Extra[extraField] != nil }

type replayer struct {
	capabilities raw
	open         []string // tool calls that have no result yet
}

func (r *replayer) updates(e journal.Entry) []raw {
	switch {
	case e.Type == journal.TypeBranchSummary:
		return chunks(agentChunk, e.ID, journal.Message{Text: e.Summary})
	case e.Type == journal.TypeCustom && e.CustomType == customUpdate && r.shows(kindOf(raw(e.Data))):
		return []raw{raw(e.Data)}
	case e.Type != journal.TypeMessage || e.Message == nil || e.Message.Hidden:
		return nil
	}
	switch m := *e.Message; {
	case m.Role == journal.User:
		return chunks(userChunk, e.ID, m)
	case m.Role == journal.Assistant || isSummary(m):
		return r.assistant(e.ID, m)
	case m.Role == journal.ToolResult:
		return r.result(m)
	}
	return nil
}

// shows reports whether this editor takes updates of a kind that was kept as it came.
func (r *replayer) shows(kind string) bool {
	switch kind {
	case "plan":
		return true
	case "plan_update", "plan_removed":
		return r.capabilities.has("plan")
	case "compaction_update", "compaction_summary_chunk":
		return r.capabilities.has("session.compaction")
	}
	return false
}

func chunks(kind, id string, m journal.Message) (updates []raw) {
	for _, block := range blocksOf(m) {
		updates = append(updates, chunk(kind, block).withOptional("messageId", id))
	}
	return updates
}

func blocksOf(m journal.Message) (blocks []raw) {
	if m.Text != "" {
		blocks = append(blocks, textBlock(m.Text))
	}
	for _, part := range m.Parts {
		if block := blockOf(part); block != "" {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (r *replayer) assistant(id string, m journal.Message) (updates []raw) {
	if m.ThinkingText != "" && fromEditor(m) {
		updates = append(updates, chunk(thoughtChunk, textBlock(m.ThinkingText)))
	}
	updates = append(updates, chunks(agentChunk, id, m)...)
	for _, c := range m.ToolCalls {
		if slices.Contains(r.open, c.ID) { // The agent has used the id again.
			updates = append(updates, r.result(journal.Message{ToolCallID: c.ID, IsError: true})...)
		}
		r.open = append(r.open, c.ID)
		shown := raw(c.Extra[extraField])
		update := `{"sessionUpdate":"tool_call","status":"pending","toolCallId":` + encode(c.ID) + `,"title":` + encode(cmp.Or(shown.text("title"), c.Name))
		for _, name := range []string{"kind", "locations"} {
			if value := shown.at(name); value != "" {
				update += raw(`,"`+name+`":`) + value
			}
		}
		if json.Valid([]byte(c.Arguments)) {
			update += `,"rawInput":` + raw(pretty.Ugly([]byte(c.Arguments))) // on one line
		}
		updates = append(updates, update+"}")
	}
	return updates
}

func (r *replayer) result(m journal.Message) []raw {
	i := slices.Index(r.open, m.ToolCallID)
	if i < 0 { // A compaction covers the call.
		return nil
	}
	r.open = slices.Delete(r.open, i, i+1)
	var content []raw
	for _, block := range blocksOf(m) {
		content = append(content, `{"type":"content","content":`+block+`}`)
	}
	content = append(content, raw(m.Extra[extraField]).items("diffs")...)
	status := raw(`"completed"`)
	if m.IsError {
		status = `"failed"`
	}
	return []raw{`{"sessionUpdate":"tool_call_update","toolCallId":` + encode(m.ToolCallID) + `,"status":` + status + `,"content":` + array(content...) + `}`}
}

func (r *replayer) failOpenCalls() (updates []raw) {
	for len(r.open) > 0 {
		updates = append(updates, r.result(journal.Message{ToolCallID: r.open[0], IsError: true})...)
	}
	return updates
}
