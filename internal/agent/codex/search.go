package codex

import (
	"cmp"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// builtIn reads the items of the tools that the model's API provides. Those that
// run on the server have no item for their result, so one is made to go with the call.
func builtIn(d *agent.Decoder, p agent.Object) {
	kind, callID := p.Str("type"), p.Str("call_id")
	call := journal.ToolCall{ID: callID}
	result := journal.Message{Role: journal.ToolResult, ToolCallID: callID, IsError: p.Str("status") == "failed"}
	switch kind {
	case "web_search_call":
		call.Name, call.Arguments = "web_search", p.Get("action").Raw
		result.Text = "(Codex does not keep what a search found.)"
	case "image_generation_call":
		call.Name, call.Arguments = "image_generation", `{"prompt":`+agent.Quote(p.Str("revised_prompt"))+`}`
		if image := p.Str("result"); image != "" {
			result.Parts = []journal.Part{{Type: "image", MediaType: "image/png", Data: image}}
		}
	case "tool_search_call":
		call.Name, call.Arguments = "tool_search", p.Get("arguments").String()
	case "tool_search_output":
		for tool := range agent.Objects(p.Get("tools")) {
			result.Text = agent.JoinText(result.Text, tool.Str("name"))
		}
	default:
		return
	}
	id := p.Str("id")
	if id == "" {
		id = d.ContentID(kind, callID+p.Get("action").Get("query").Str)
	}
	if d.Replaying && !d.Taken(id) {
		return // The first release left these out, and its sessions have gone on without them.
	}
	if kind == "tool_search_output" {
		d.Message(id, result)
		return
	}
	call.ID = cmp.Or(callID, id)
	goOn(d, id, journal.Message{Role: journal.Assistant, ToolCalls: []journal.ToolCall{call}}, false)
	if kind != "tool_search_call" {
		result.ToolCallID = call.ID
		d.Message(id+"-result", result)
	}
}
