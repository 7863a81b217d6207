package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Version is the version of the record format that this package reads and writes.
const Version = 1

var (
	// ErrInvalid is wrapped by every error about a refused line, entry or batch.
	ErrInvalid = errors.New("invalid entry")
	// ErrNotFound is wrapped by the error for an id that names no entry of the tree.
	ErrNotFound = errors.New("entry not found")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func notFound(id string) error {
	return fmt.Errorf("%w: the conversation has no entry %.100q", ErrNotFound, id)
}

// Type says what an [Entry] records. Types not listed here are kept as they are.
type Type string

// The types that form the conversation tree.
const (
	TypeMessage           Type = "message"
	TypeModelChange       Type = "model_change"
	TypeActiveToolsChange Type = "active_tools_change"
	TypeBranchSummary     Type = "branch_summary"
	TypeCompaction        Type = "compaction"
	TypeCustom            Type = "custom"
)

// The types of the records that stand outside the tree.
const (
	TypeLeaf      Type = "leaf"
	TypeUsage     Type = "usage"
	TypeMeta      Type = "meta"
	TypeTurnStart Type = "turn_start"
	TypeTurnEnd   Type = "turn_end"
	TypeRunStart  Type = "run_start"
	TypeRunEnd    Type = "run_end"
	TypeToolStart Type = "tool_start"
	TypeToolEnd   Type = "tool_end"
)

func treeTypes() []Type {
	return []Type{TypeMessage, TypeModelChange, TypeActiveToolsChange, TypeBranchSummary, TypeCompaction, TypeCustom}
}

func (t Type) tree() bool { return slices.Contains(treeTypes(), t) }

func (t Type) record() bool {
	switch t {
	case TypeLeaf, TypeUsage, TypeMeta, TypeTurnStart, TypeRunStart, TypeToolStart:
		return true
	default:
		return t.end()
	}
}

func (t Type) end() bool { return t == TypeTurnEnd || t == TypeRunEnd || t == TypeToolEnd }

// Status says how a turn, a model run or a tool call ended.
type Status string

// The ways to end.
const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Incomplete  Status = "incomplete"
)

const statusChoices = "completed, failed, interrupted or incomplete"

// ParseStatus returns the status that s names, in any letter case.
func ParseStatus(s string) (Status, error) {
	status := Status(strings.ToLower(strings.TrimSpace(s)))
	if !status.known() {
		return "", fmt.Errorf("unknown status %.40q: use %s", s, statusChoices)
	}
	return status, nil
}

func (s Status) known() bool {
	return s == Completed || s == Failed || s == Interrupted || s == Incomplete
}

// Meta is a change to a session's metadata. Only fields that are not nil apply.
type Meta struct {
	Title            *string `json:"title,omitempty"`
	SummaryMessageID *string `json:"summary_message_id,omitempty"`
	ProtocolState    *string `json:"protocol_state,omitempty"`
	Cwd              *string `json:"cwd,omitempty"`
	Harness          *string `json:"harness,omitempty"`
	CacheID          *string `json:"cache_id,omitempty"`
	Stopped          *bool   `json:"stopped,omitempty"`
	// Usage replaces the session's own total, which a usage record can only raise.
	Usage *Usage `json:"usage,omitempty"`
}

// Entry is one record of a journal, and one line of its JSONL. Each field's
// JSON name is its own name in snake_case. The comments name the types that
// use a field.
type Entry struct {
	// Sequence counts a session's records from 1. It is written only when set.
	Sequence int64
	// ID is unique within a journal.
	ID string
	// ParentID is the entry above this one in the tree; empty for a root.
	ParentID string
	Type     Type
	// At is when the entry was recorded. It is written only when set.
	At time.Time
	// Follow asks a Storage to hang the entry under its current leaf, whatever
	// ParentID says. In JSON, it is a line with no parent_id.
	Follow bool

	Message         *Message // message
	ModelName       string   // model_change
	ActiveToolNames []string // active_tools_change: replaces the list before it

	Summary          string   // branch_summary, compaction
	FromID           string   // branch_summary
	FirstKeptEntryID string   // compaction: the oldest entry that stays in the context
	TokensBefore     int64    // compaction
	ReadFiles        []string // branch_summary, compaction
	ModifiedFiles    []string // branch_summary, compaction
	// Messages makes a compaction a context checkpoint: unless nil, they
	// replace all that came before, and Summary is not shown to the model.
	Messages []Message

	CustomType string          // custom
	Data       json.RawMessage // custom

	LeafID string // leaf: the new leaf; empty for none
	Usage  *Usage // usage, compaction, branch_summary: an amount to add
	Meta   *Meta  // meta

	Turn     int    // turn_start, turn_end
	Prompt   string // turn_start
	Detached bool   // turn_start: no process holds the turn

	RunID            string // run_start, run_end
	ToolCallID       string // tool_start, tool_end
	Name             string // run_start, tool_start: the model or the tool
	ReadOnly         bool   // tool_start: the call changes nothing
	OutcomeUncertain bool   // tool_end: the call may or may not have taken effect

	Status Status // turn_end, run_end, tool_end
	Error  string // turn_end, run_end, tool_end

	// Extra holds the JSON fields that this package does not know. For an
	// unknown type, that is all but sequence, id, parent_id, type and at.
	Extra map[string]json.RawMessage

	// The unknown fields inside "usage" and "meta". They are never changed,
	// so copies share them.
	usageExtra, metaExtra fields
}

// NewMessage returns an entry that holds m and follows the current leaf. It
// has no id yet.
func NewMessage(m Message) Entry {
	return Entry{Type: TypeMessage, Follow: true, Message: &m}
}

// NewID returns a random id.
func NewID() string { return uuid.NewString() }

// InTree reports whether e is a node of the conversation tree. An entry of an
// unknown type is one if its line has a parent_id, that is, unless Follow is set.
func (e Entry) InTree() bool { return e.inTree() }

// inTree spares loops the copy that a value receiver makes.
func (e *Entry) inTree() bool {
	return e.Type.tree() || !e.Type.record() && !e.Follow
}

// Clone returns a copy of e that shares no changeable memory with it.
func (e Entry) Clone() Entry {
	if e.Message != nil {
		e.Message = new(e.Message.Clone())
	}
	if e.Meta != nil {
		m := e.Meta
		e.Meta = &Meta{
			Title: clonePointer(m.Title), SummaryMessageID: clonePointer(m.SummaryMessageID),
			ProtocolState: clonePointer(m.ProtocolState), Cwd: clonePointer(m.Cwd),
			Harness: clonePointer(m.Harness), CacheID: clonePointer(m.CacheID),
			Stopped: clonePointer(m.Stopped), Usage: clonePointer(m.Usage),
		}
	}
	e.ActiveToolNames = slices.Clone(e.ActiveToolNames)
	e.ReadFiles = slices.Clone(e.ReadFiles)
	e.ModifiedFiles = slices.Clone(e.ModifiedFiles)
	e.Messages = cloneEach(e.Messages, Message.Clone)
	e.Data = slices.Clone(e.Data)
	e.Usage = clonePointer(e.Usage)
	e.Extra = cloneFields(e.Extra)
	return e
}

// fields are the members of a JSON object, each as it was written.
type fields = map[string]json.RawMessage

func cloneFields(f fields) fields {
	if f == nil {
		return nil
	}
	c := make(fields, len(f))
	for name, value := range f {
		c[name] = slices.Clone(value)
	}
	return c
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func cloneEach[T any](s []T, clone func(T) T) []T {
	s = slices.Clone(s)
	for i := range s {
		s[i] = clone(s[i])
	}
	return s
}
