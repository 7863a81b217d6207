package model

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

// OpenAI starts a model that streams the Responses API at URL/v1/responses.
func OpenAI(t testing.TB) *Server { return start(t, openAI{}) }

type openAI struct{}

type openAIItem struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Role      string `json:"role,omitempty"`
	Content   blocks `json:"content,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    blocks `json:"output,omitempty"`
}

type openAIUsage struct {
	Input        int64 `json:"input_tokens"`
	Output       int64 `json:"output_tokens"`
	Total        int64 `json:"total_tokens"`
	InputDetails struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

type openAIResponse struct {
	ID    string      `json:"id"`
	Usage openAIUsage `json:"usage,omitzero"`
}

type openAIEvent struct {
	Type     string         `json:"type"`
	Response openAIResponse `json:"response,omitzero"`
	Index    *int           `json:"output_index,omitempty"`
	Item     *openAIItem    `json:"item,omitempty"`
}

func (openAI) serves(path string) bool { return path == "/v1/responses" }

func (openAI) read(body []byte) (question, error) {
	var r struct{ Input []openAIItem }
	err := json.Unmarshal(body, &r)
	q := question{shellTool: "exec_command"}
	for _, item := range r.Input {
		switch {
		case item.Role == "user":
			q.addPrompt(item.Content.text())
		case strings.HasSuffix(item.Type, "_call_output"):
			q.addResult(item.Output.text())
		default:
			q.add(item.Content.text() + item.Arguments)
		}
	}
	if strings.Contains(q.Prompt, "CONTEXT CHECKPOINT COMPACTION") {
		q.Aside, q.asideReply = true, "Summary of the work so far."
	}
	return q, err
}

func (openAI) write(w http.ResponseWriter, _ *http.Request, q question, a answer) {
	var items []openAIItem
	if a.text != "" {
		items = append(items, openAIItem{Type: "message", ID: newID("msg"), Role: "assistant", Content: blocks{{Type: "output_text", Text: &a.text}}})
	}
	for _, command := range a.commands {
		items = append(items, openAIItem{Type: "function_call", ID: newID("fc"), CallID: newID("call"), Name: q.shellTool, Arguments: `{"cmd":` + encode(command) + `}`})
	}
	usage := openAIUsage{Input: a.usage.Input + a.usage.CacheRead, Output: a.usage.Output}
	usage.Total = usage.Input + usage.Output
	usage.InputDetails.Cached, usage.OutputDetails.Reasoning = a.usage.CacheRead, reasoningTokens

	id := newID("resp")
	events := []openAIEvent{{Type: "response.created", Response: openAIResponse{ID: id}}}
	for i, item := range items {
		events = append(events, openAIEvent{Type: "response.output_item.done", Index: &i, Item: &item})
	}
	for _, event := range append(events, openAIEvent{Type: "response.completed", Response: openAIResponse{id, usage}}) {
		writeEvent(w, event.Type, event)
	}
}
