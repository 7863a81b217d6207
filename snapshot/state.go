package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sessgit/sessgit/journal"
)

// maxTurnText bounds the prompt and reply that every snapshot of a turn repeats.
const maxTurnText = 4 << 10

// State is a session's metadata: what it was created with, and the fold of its
// journal. Its size does not grow with the journal.
type State struct {
	ID string `json:"id"`
	// Birth is random, and tells this session from a deleted one with the same ID.
	Birth     string    `json:"birth"`
	ParentID  string    `json:"parent_id,omitempty"`
	Kind      string    `json:"kind,omitempty"` // the caller's word, such as "task"
	Title     string    `json:"title"`
	Overlay   string    `json:"overlay,omitempty"`
	Cwd       string    `json:"cwd,omitempty"` // where it was recorded; never used to find files
	Harness   string    `json:"harness,omitempty"`
	Principal string    `json:"principal,omitempty"`
	CacheID   string    `json:"cache_id,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Stopped   bool      `json:"stopped,omitempty"`
	Lineage   *Lineage  `json:"lineage,omitempty"`

	SummaryMessageID string `json:"summary_message_id,omitempty"`
	ProtocolState    string `json:"protocol_state,omitempty"`

	Sequence int64  `json:"sequence"` // of the last entry
	Leaf     string `json:"leaf,omitempty"`
	// Jumps counts the times that the leaf moved other than to a new child. While
	// it stays the same, the conversation's path has only grown.
	Jumps        int           `json:"jumps,omitempty"`
	MessageCount int           `json:"message_count"`
	Usage        journal.Usage `json:"usage"`                    // this session's own
	Inherited    journal.Usage `json:"inherited_usage,omitzero"` // spent before it was forked
	Turn         Turn          `json:"turn,omitzero"`            // the latest
	Open         []Span        `json:"open,omitempty"`           // model runs and tool calls not yet ended
	Native       Native        `json:"native,omitzero"`
	// Baseline is the Number of the start snapshot: 0, unless start hooks ran before it.
	Baseline int `json:"baseline,omitempty"`
	// Names maps each snapshot name to that snapshot's Number.
	Names map[string]int `json:"names,omitempty"`
}

// Lineage says where a session was branched off.
type Lineage struct {
	Kind string `json:"kind"` // fork or resume
	Origin
	Fingerprint string `json:"fingerprint"` // the source's commit id at the time
}

// Turn sums up one turn.
type Turn struct {
	Number    int       `json:"number"`
	ID        string    `json:"id"`    // of its turn_start entry
	Start     int64     `json:"start"` // that entry's sequence
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Detached means that no process holds the turn, so it gets no crash repair.
	Detached bool           `json:"detached,omitempty"`
	Status   journal.Status `json:"status,omitempty"` // empty until it ends
	Error    string         `json:"error,omitempty"`
	Prompt   string         `json:"prompt,omitempty"`
	Reply    string         `json:"reply,omitempty"`
	// Shortened means that Prompt or Reply is cut. [Store.TurnText] gives them whole.
	Shortened bool          `json:"shortened,omitempty"`
	Model     string        `json:"model,omitempty"`
	Usage     journal.Usage `json:"usage,omitzero"`
	ToolCalls int           `json:"tool_calls,omitempty"`
	Steps     int           `json:"steps,omitempty"` // step snapshots so far
}

// Running reports whether the turn has begun and not ended.
func (t Turn) Running() bool { return t.Number > 0 && t.Status == "" }

// Replied reports whether text is the turn's latest reply, as far as Reply holds it.
func (t Turn) Replied(text string) bool {
	text, _ = clip(text, maxTurnText)
	return text == t.Reply
}

// Span is a model run or tool call that has started.
type Span struct {
	Type     journal.Type `json:"type"` // run_start or tool_start
	ID       string       `json:"id"`
	Name     string       `json:"name,omitempty"`
	ReadOnly bool         `json:"read_only,omitempty"`
}

// Native is how far the agent's own transcript has been stored.
type Native struct {
	Agent  string `json:"agent"`
	ID     string `json:"id"` // the agent's id for the session
	Path   string `json:"path,omitempty"`
	Stream string `json:"stream"` // the folder under native/
	Size   int64  `json:"size"`
	// Leaf is the entry that these bytes end at. They hold the session's
	// conversation only while it equals [State.Leaf].
	Leaf string `json:"leaf,omitempty"`
	// Sealed marks bytes taken over by a fork or a restore. They can seed a new
	// transcript, but the agent's file is not this session's to follow from here.
	Sealed bool `json:"sealed,omitempty"`
	// Cursor is the state of whatever decodes the transcript.
	Cursor json.RawMessage `json:"cursor,omitempty"`
}

// checkIDs guards the ids that become file names.
func (s *State) checkIDs() error { return errors.Join(CheckID(s.ID), CheckID(s.Birth)) }

// apply folds one entry in. It never changes a slice or map in place, so a copy
// of a State is independent of it.
func (s *State) apply(e journal.Entry) error {
	if e.Sequence != s.Sequence+1 {
		return fmt.Errorf("sequence is %d where %d comes next", e.Sequence, s.Sequence+1)
	}
	if err := s.applyRecord(e); err != nil {
		return err
	}
	s.Sequence = e.Sequence
	if e.InTree() {
		s.moveLeaf(e.ParentID)
		s.Leaf = e.ID
	}
	if e.Usage != nil {
		s.spend(*e.Usage)
	}
	if !onlyProtocolState(e) {
		s.touch(e.At)
	}
	return nil
}

// clockSkew is how far another machine's clock may be ahead.
const clockSkew = 5 * time.Minute

// touch moves UpdatedAt on. A time that has not come yet would pin it, so that is
// passed over, and one that got in gives way to the next true one.
func (s *State) touch(at time.Time) {
	latest := time.Now().Add(clockSkew)
	if !at.After(latest) && (at.After(s.UpdatedAt) || s.UpdatedAt.After(latest)) {
		s.UpdatedAt = at
	}
}

func (s *State) applyRecord(e journal.Entry) error {
	switch e.Type {
	case journal.TypeMessage:
		if e.Message != nil {
			s.applyMessage(*e.Message)
		}
	case journal.TypeLeaf:
		s.moveLeaf(e.LeafID)
	case journal.TypeMeta:
		if e.Meta != nil {
			s.applyMeta(*e.Meta)
		}
	case journal.TypeTurnStart:
		return s.startTurn(e)
	case journal.TypeTurnEnd:
		if !s.Turn.Running() || e.Turn != s.Turn.Number {
			return fmt.Errorf("turn_end has no turn_start: turn %d is not running", e.Turn)
		}
		s.Turn.Status, s.Turn.EndedAt = e.Status, e.At
		s.Turn.Error, _ = clip(e.Error, maxTurnText)
	case journal.TypeRunStart, journal.TypeToolStart:
		s.Open = append(slices.Clip(s.Open), spanOf(e))
	case journal.TypeRunEnd, journal.TypeToolEnd:
		span := spanOf(e)
		i := slices.IndexFunc(s.Open, func(o Span) bool { return o.Type == span.Type && o.ID == span.ID })
		if i < 0 {
			return fmt.Errorf("%s of %q has no open %s", e.Type, span.ID, span.Type)
		}
		s.Open = slices.Concat(s.Open[:i], s.Open[i+1:])
	}
	return nil
}

func spanOf(e journal.Entry) Span {
	if e.Type == journal.TypeRunStart || e.Type == journal.TypeRunEnd {
		return Span{Type: journal.TypeRunStart, ID: e.RunID}
	}
	return Span{Type: journal.TypeToolStart, ID: e.ToolCallID, Name: e.Name, ReadOnly: e.ReadOnly}
}

func (s *State) startTurn(e journal.Entry) error {
	switch {
	case s.Turn.Running():
		return fmt.Errorf("turn_start while turn %d is running", s.Turn.Number)
	case e.Turn <= s.Turn.Number:
		return fmt.Errorf("turn is %d, but turn numbers only rise and the last was %d", e.Turn, s.Turn.Number)
	}
	s.Turn = Turn{Number: e.Turn, ID: e.ID, Start: e.Sequence, StartedAt: e.At, Detached: e.Detached}
	s.applyPrompt(e.Prompt)
	return nil
}

func (s *State) applyMessage(m journal.Message) {
	s.MessageCount++
	if m.Usage != nil {
		s.spend(*m.Usage)
	}
	switch {
	case m.Hidden:
	case m.Role == journal.User:
		s.applyPrompt(m.Text)
	case m.Role == journal.Assistant && s.Turn.Number > 0:
		s.Turn.ToolCalls += len(m.ToolCalls)
		if m.Model != "" {
			s.Turn.Model = m.Model
		}
		if m.Text != "" {
			s.Turn.Reply = s.Turn.keep(m.Text)
		}
	}
}

func (s *State) applyPrompt(text string) {
	if journal.IsPlaceholderTitle(s.Title) {
		if title := journal.Title(text); title != "" {
			s.Title = title
		}
	}
	if s.Turn.Running() && s.Turn.Prompt == "" {
		s.Turn.Prompt = s.Turn.keep(text)
	}
}

func (t *Turn) keep(text string) string {
	text, cut := clip(text, maxTurnText)
	t.Shortened = t.Shortened || cut
	return text
}

// clip cuts text to about limit bytes, at a character boundary. Each byte that is
// not UTF-8 becomes U+FFFD, as in the journal, so a fold is the same once read back.
func clip(text string, limit int) (string, bool) {
	if text = text[:min(len(text), limit+utf8.UTFMax)]; !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	if len(text) <= limit {
		return text, false
	}
	return strings.ToValidUTF8(text[:limit], "") + "…", true
}

func (s *State) applyMeta(m journal.Meta) {
	set(&s.Title, m.Title)
	set(&s.SummaryMessageID, m.SummaryMessageID)
	set(&s.ProtocolState, m.ProtocolState)
	set(&s.Cwd, m.Cwd)
	set(&s.Harness, m.Harness)
	set(&s.CacheID, m.CacheID)
	set(&s.Stopped, m.Stopped)
	set(&s.Usage, m.Usage)
}

func set[T string | bool | journal.Usage](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// onlyProtocolState picks out a harness's private bookkeeping, which must not reorder a listing.
func onlyProtocolState(e journal.Entry) bool {
	return e.Meta != nil && e.Meta.ProtocolState != nil && e.Meta.Title == nil && e.Meta.Stopped == nil
}

func (s *State) moveLeaf(to string) {
	if to != s.Leaf {
		s.Leaf = to
		s.Jumps++
	}
}

func (s *State) spend(u journal.Usage) {
	s.Usage = s.Usage.Add(u)
	if s.Turn.Number > 0 {
		s.Turn.Usage = s.Turn.Usage.Add(u)
	}
}

// Closing returns the entries that end what is open: tool calls, then model runs,
// then the turn with the given status and error text. The tool calls and runs are
// interrupted, and a call not known to be read-only has an uncertain outcome.
func (s State) Closing(status journal.Status, reason string) []journal.Entry {
	var tools, rest []journal.Entry
	for _, span := range s.Open {
		if span.Type == journal.TypeToolStart {
			tools = append(tools, journal.Entry{Type: journal.TypeToolEnd, ToolCallID: span.ID, Name: span.Name, Status: journal.Interrupted, OutcomeUncertain: !span.ReadOnly})
		} else {
			rest = append(rest, journal.Entry{Type: journal.TypeRunEnd, RunID: span.ID, Status: journal.Interrupted})
		}
	}
	if s.Turn.Running() {
		rest = append(rest, journal.Entry{Type: journal.TypeTurnEnd, Turn: s.Turn.Number, Status: status, Error: reason})
	}
	return append(tools, rest...)
}
