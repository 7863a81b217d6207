package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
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
	Namespace string `json:"namespace,omitempty"`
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
	var r struct {
		Input []openAIItem
		Text  struct {
			Format struct {
				Schema struct {
					Properties struct{ Title json.RawMessage }
				}
			}
		}
	}
	err := json.Unmarshal(body, &r)
	q := question{shellTool: "exec_command", agentTool: "spawn_agent"}
	goal := "" // until its first round
	for _, item := range r.Input {
		switch text := item.Content.text(); {
		case item.Name == "goal_objective":
			goal = item.Output.text()
		case strings.HasPrefix(text, `<codex_internal_context source="goal">`):
			q.addPrompt(cmp.Or(goal, text))
			q.goalMet, goal = goal == "", ""
		case item.Role == "user" && !strings.HasPrefix(text, "<subagent_notification>"):
			q.addPrompt(text)
		case strings.HasSuffix(item.Type, "_call_output"):
			q.addResult(item.Output.text())
			if id := gjson.Get(item.Output.text(), "agent_id").Str; id != "" {
				q.subagents = append(q.subagents, id)
			}
		default:
			q.add(text + item.Arguments)
			if item.Name == "wait_agent" {
				q.subagents = nil
			}
		}
	}
	if strings.Contains(q.Prompt, "CONTEXT CHECKPOINT COMPACTION") {
		q.Aside, q.asideReply = true, "Summary of the work so far."
	} else if r.Text.Format.Schema.Properties.Title != nil {
		q.Aside, q.asideReply = true, titleReply
	}
	return q, err
}

func (openAI) write(w http.ResponseWriter, _ *http.Request, q question, a answer) {
	var items []openAIItem
	if a.text != "" {
		items = append(items, openAIItem{Type: "message", ID: newID("msg"), Role: "assistant", Content: blocks{{Type: "output_text", Text: &a.text}}})
	}
	call := func(namespace, tool, arguments string) {
		items = append(items, openAIItem{Type: "function_call", ID: newID("fc"), CallID: newID("call"), Namespace: namespace, Name: tool, Arguments: arguments})
	}
	for _, command := range a.commands {
		call("", q.shellTool, `{"cmd":`+encode(command)+`}`)
	}
	for _, command := range a.started {
		call("", q.shellTool, `{"yield_time_ms":250,"cmd":`+encode(command)+`}`)
	}
	for _, task := range a.tasks {
		call("multi_agent_v1", q.agentTool, `{"message":`+encode(task)+`}`)
	}
	if a.text == "" && len(q.subagents) > 0 {
		call("multi_agent_v1", "wait_agent", `{"timeout_ms":120000,"targets":`+encode(q.subagents)+`}`)
	}
	if a.text == "" && q.goalMet {
		call("goals", "update_goal", `{"status":"complete"}`)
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
