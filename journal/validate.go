package journal

import (
	"fmt"
	"math"
)

// Validate checks that e has the fields its type needs and can be written.
// The error wraps [ErrInvalid] and names the field. The id, the sequence and
// the parent are for a [Storage] to check.
func (e Entry) Validate() error {
	if err := e.checkShape(); err != nil {
		return err
	}
	w := encoder{dry: true}
	w.entry(&e)
	return w.err
}

// checkShape is all the checking that an entry needs if it came from JSON.
func (e *Entry) checkShape() error {
	if fault := e.fault(); fault != "" {
		return invalid("%s", fault)
	}
	return nil
}

// fault says what is wrong with e, starting with the field's name, or is empty.
func (e *Entry) fault() string {
	if field := e.missingField(); field != "" {
		return field + " is missing"
	}
	switch {
	case e.Type.end() && !e.Status.known():
		return fmt.Sprintf("status is %.40q: use %s", e.Status, statusChoices)
	case e.Turn < 0:
		return "turn is negative"
	}
	if fault := e.Usage.fault(); fault != "" {
		return fault
	}
	if e.Meta != nil && e.Meta.Usage.fault() != "" {
		return "meta." + e.Meta.Usage.fault()
	}
	if fault := e.Message.fault(); fault != "" {
		return "message." + fault
	}
	for i := range e.Messages {
		if fault := e.Messages[i].fault(); fault != "" {
			return fmt.Sprintf("messages[%d].%s", i, fault)
		}
	}
	return ""
}

func (e *Entry) missingField() string {
	switch t := e.Type; {
	case t == "":
		return "type"
	case t == TypeMessage && e.Message == nil && (e.Extra["role"] != nil || e.Extra["text"] != nil):
		// An entry may hold no message, but this one was meant to.
		return "message, the object that holds role and text,"
	case t == TypeUsage && e.Usage == nil:
		return "usage"
	case t == TypeMeta && e.Meta == nil:
		return "meta"
	case (t == TypeRunStart || t == TypeRunEnd) && e.RunID == "":
		return "run_id"
	case (t == TypeToolStart || t == TypeToolEnd) && e.ToolCallID == "":
		return "tool_call_id"
	default:
		return ""
	}
}

func (m *Message) fault() string {
	switch {
	case m == nil:
		return ""
	case m.Role == "":
		return "role is missing"
	case m.Role == ToolResult && m.ToolCallID == "":
		return "tool_call_id is missing"
	}
	for i := range m.ToolCalls {
		if m.ToolCalls[i].ID == "" {
			return fmt.Sprintf("tool_calls[%d].id is missing", i)
		}
	}
	return m.Usage.fault()
}

func (u *Usage) fault() string {
	switch {
	case u == nil:
		return ""
	case min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Reasoning) < 0 || u.Cost < 0:
		return "usage has a negative amount"
	case math.IsNaN(u.Cost) || math.IsInf(u.Cost, 0):
		return "usage.cost is not a finite number"
	default:
		return ""
	}
}
