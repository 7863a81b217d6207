package journal

import (
	"encoding/json"
	"slices"
)

// Role says who a [Message] is from. Roles not listed here are kept as they are.
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "toolResult"
	System     Role = "system"
)

// The roles that [BuildContext] gives to summaries.
const (
	BranchSummary     Role = "branchSummary"
	CompactionSummary Role = "compactionSummary"
)

func knownRoles() []Role {
	return []Role{User, Assistant, ToolResult, System, BranchSummary, CompactionSummary}
}

func (r Role) known() bool { return slices.Contains(knownRoles(), r) }

// Message is one message of a conversation. Each field's JSON name is its own
// name in snake_case.
type Message struct {
	Role Role
	Text string
	// InputID names the user input that the message came from, so that a fork
	// can cut there.
	InputID string
	// Hidden marks a message that the model sees and people are not shown.
	Hidden bool
	Parts  []Part

	// The fields of an assistant's message.
	Model              string
	StopReason         string
	ThinkingText       string
	ToolCalls          []ToolCall
	TurnDurationMS     int64
	ThinkingDurationMS int64
	RunDurationMS      int64
	// Usage is written as prompt_tokens (Input), completion_tokens (Output),
	// total_tokens, cache_read and cache_write, with reasoning and cost when
	// set. The total is the sum of the other four, unless the message was
	// read with another.
	Usage *Usage

	// The fields of a tool's result.
	ToolCallID string
	Name       string
	IsError    bool
	DurationMS int64

	FromID       string // of a BranchSummary
	TokensBefore int64  // of a CompactionSummary

	// Extra holds the JSON fields that this package does not know.
	Extra map[string]json.RawMessage

	// The fields inside "usage" that Usage has no place for. They are never
	// changed, so copies share them.
	usageExtra fields
}

// ToolCall is an assistant's request to run a tool.
type ToolCall struct {
	ID   string
	Name string
	// Arguments is JSON text. It is stored as a string, and not checked,
	// because models do send malformed JSON.
	Arguments string
	// Extra holds the JSON fields that this package does not know.
	Extra map[string]json.RawMessage
}

// Part is a piece of a message other than its text, such as an image.
type Part struct {
	Type      string // such as "image"
	MediaType string // such as "image/png"
	Data      string // the content, in base64
	URI       string // where the content is, if it is not in Data
	Text      string
	// Extra holds the JSON fields that this package does not know.
	Extra map[string]json.RawMessage
}

// Clone returns a copy of m that shares no changeable memory with it.
func (m Message) Clone() Message {
	m.Parts = cloneEach(m.Parts, func(p Part) Part {
		p.Extra = cloneFields(p.Extra)
		return p
	})
	m.ToolCalls = cloneEach(m.ToolCalls, func(c ToolCall) ToolCall {
		c.Extra = cloneFields(c.Extra)
		return c
	})
	m.Usage = clonePointer(m.Usage)
	m.Extra = cloneFields(m.Extra)
	return m
}
