package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/sessgit/sessgit/journal"
)

// model is a client of the Anthropic Messages API.
type model struct{ url, key, name string }

func modelFromEnv() (model, error) {
	m := model{cmp.Or(os.Getenv("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"), os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("ANTHROPIC_MODEL")}
	if m.key == "" || m.name == "" {
		return m, errors.New("no model to ask: set ANTHROPIC_API_KEY and ANTHROPIC_MODEL")
	}
	return m, nil
}

const tools = `[{"name": "bash", "description": "Run a shell command in the project folder.",
	"input_schema": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}}]`

type request struct {
	Model     string          `json:"model"`
	MaxTokens int             `json:"max_tokens"`
	System    string          `json:"system"`
	Tools     json.RawMessage `json:"tools"`
	Messages  []message       `json:"messages"`
}

type message struct {
	Role    journal.Role `json:"role"`
	Content []block      `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

type response struct {
	Model      string  `json:"model"`
	StopReason string  `json:"stop_reason"`
	Content    []block `json:"content"`
	Usage      struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

// ask sends the conversation and returns the assistant's next message.
func (m model) ask(ctx context.Context, c journal.AgentContext) (journal.Message, error) {
	r := request{Model: cmp.Or(c.Model, m.name), MaxTokens: 4096, System: c.SystemPrompt, Tools: json.RawMessage(tools)}
	for _, msg := range c.Messages {
		if wire := toWire(msg); len(wire.Content) > 0 {
			r.Messages = append(r.Messages, wire)
		}
	}
	body, err := json.Marshal(r)
	if err != nil {
		return journal.Message{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return journal.Message{}, err
	}
	post.Header = http.Header{"Content-Type": {"application/json"}, "X-Api-Key": {m.key}, "Anthropic-Version": {"2023-06-01"}}
	reply, err := http.DefaultClient.Do(post)
	if err != nil {
		return journal.Message{}, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(reply.Body, 500))
		return journal.Message{}, fmt.Errorf("the model answered %s: %q", reply.Status, text)
	}
	var answer response
	err = json.NewDecoder(reply.Body).Decode(&answer)
	return answer.message(), err
}

func toWire(m journal.Message) message {
	if m.Role == journal.ToolResult {
		return message{journal.User, []block{{Type: "tool_result", ToolUseID: m.ToolCallID, Content: m.Text, IsError: m.IsError}}}
	}
	wire := message{Role: m.Role}
	if m.Text != "" {
		wire.Content = append(wire.Content, block{Type: "text", Text: m.Text})
	}
	for _, call := range m.ToolCalls {
		wire.Content = append(wire.Content, block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return wire
}

func (r response) message() journal.Message {
	usage := journal.Usage{Input: r.Usage.Input, Output: r.Usage.Output, CacheRead: r.Usage.CacheRead, CacheWrite: r.Usage.CacheWrite}
	m := journal.Message{Role: journal.Assistant, Model: r.Model, StopReason: r.StopReason, Usage: &usage}
	for _, b := range r.Content {
		m.Text += b.Text
		if b.Type == "tool_use" {
			m.ToolCalls = append(m.ToolCalls, journal.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		}
	}
	return m
}
