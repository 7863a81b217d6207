package journal

import (
	"errors"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends e to dst as one line, with its newline. Only what JSON
// requires is escaped, and bytes that are not UTF-8 become U+FFFD. On an
// error, which a line over [MaxLine] also is, dst is returned as it was.
func (e Entry) AppendJSON(dst []byte) ([]byte, error) {
	w := encoder{buf: dst}
	w.entry(&e)
	if w.err == nil && len(w.buf)-len(dst) > MaxLine {
		w.err = tooLong()
	}
	if w.err != nil {
		return dst, w.err
	}
	return append(w.buf, '\n'), nil
}

// MarshalJSON returns the line of [Entry.AppendJSON] without its newline.
func (e Entry) MarshalJSON() ([]byte, error) {
	line, err := e.AppendJSON(nil)
	if err != nil {
		return nil, err
	}
	return line[:len(line)-1], nil
}

// MarshalJSON returns m as it is written inside an entry.
func (m Message) MarshalJSON() ([]byte, error) {
	var w encoder
	w.message(&m)
	if w.err != nil {
		return nil, w.err
	}
	return w.buf, nil
}

func (w *encoder) entry(e *Entry) {
	w.object(e.Extra, func() {
		w.envelope(e)
		w.treeFields(e)
		w.recordFields(e)
	})
}

func (w *encoder) envelope(e *Entry) {
	w.numberIfSet("sequence", e.Sequence)
	w.text("id", e.ID)
	if !e.Follow && e.inTree() || e.ParentID != "" && (e.Type.tree() || e.Type.record()) {
		w.text("parent_id", e.ParentID)
	}
	w.text("type", string(e.Type))
	if !e.At.IsZero() {
		w.name("at")
		buf, err := e.At.AppendText(append(w.buf, '"'))
		if err != nil {
			w.fail("at", err)
			return
		}
		w.buf = append(buf, '"')
	}
}

func (w *encoder) treeFields(e *Entry) {
	if e.Message != nil {
		w.name("message")
		w.message(e.Message)
	}
	w.textIfSet("model_name", e.ModelName)
	w.texts("active_tool_names", e.ActiveToolNames)
	w.textIfSet("summary", e.Summary)
	w.textIfSet("from_id", e.FromID)
	w.textIfSet("first_kept_entry_id", e.FirstKeptEntryID)
	w.numberIfSet("tokens_before", e.TokensBefore)
	w.texts("read_files", e.ReadFiles)
	w.texts("modified_files", e.ModifiedFiles)
	writeList(w, "messages", e.Messages, w.message)
	w.textIfSet("custom_type", e.CustomType)
	if len(e.Data) > 0 {
		w.name("data")
		w.rawValue("data", e.Data)
	}
}

func (w *encoder) recordFields(e *Entry) {
	w.textIfSet("leaf_id", e.LeafID)
	w.usage(e.Usage, e.usageExtra, false)
	w.meta(e.Meta, e.metaExtra)
	w.numberIfSet("turn", int64(e.Turn))
	w.textIfSet("prompt", e.Prompt)
	w.flagIfSet("detached", e.Detached)
	w.textIfSet("run_id", e.RunID)
	w.textIfSet("tool_call_id", e.ToolCallID)
	w.textIfSet("name", e.Name)
	w.flagIfSet("read_only", e.ReadOnly)
	w.flagIfSet("outcome_uncertain", e.OutcomeUncertain)
	w.textIfSet("status", string(e.Status))
	w.textIfSet("error", e.Error)
}

func (w *encoder) message(m *Message) {
	w.object(m.Extra, func() {
		isResult, isAssistant := m.Role == ToolResult, m.Role == Assistant
		w.text("role", string(m.Role))
		w.textIfSet("tool_call_id", m.ToolCallID)
		if isResult || m.Name != "" {
			w.text("name", m.Name)
		}
		w.text("text", m.Text)
		if isResult || m.IsError {
			w.flag("is_error", m.IsError)
		}
		w.numberIfSet("duration_ms", m.DurationMS)
		if isAssistant || m.Model != "" {
			w.text("model", m.Model)
		}
		if isAssistant || m.StopReason != "" {
			w.text("stop_reason", m.StopReason)
		}
		w.textIfSet("thinking_text", m.ThinkingText)
		writeList(w, "tool_calls", m.ToolCalls, w.toolCall)
		w.numberIfSet("turn_duration_ms", m.TurnDurationMS)
		w.numberIfSet("thinking_duration_ms", m.ThinkingDurationMS)
		w.numberIfSet("run_duration_ms", m.RunDurationMS)
		w.usage(m.Usage, m.usageExtra, true)
		w.textIfSet("input_id", m.InputID)
		w.flagIfSet("hidden", m.Hidden)
		writeList(w, "parts", m.Parts, w.part)
		w.textIfSet("from_id", m.FromID)
		w.numberIfSet("tokens_before", m.TokensBefore)
	})
}

func (w *encoder) toolCall(c *ToolCall) {
	w.object(c.Extra, func() {
		w.text("id", c.ID)
		w.text("name", c.Name)
		w.text("arguments", c.Arguments)
	})
}

func (w *encoder) part(p *Part) {
	w.object(p.Extra, func() {
		w.textIfSet("type", p.Type)
		w.textIfSet("media_type", p.MediaType)
		w.textIfSet("data", p.Data)
		w.textIfSet("uri", p.URI)
		w.textIfSet("text", p.Text)
	})
}

func (w *encoder) usage(u *Usage, extra fields, inMessage bool) {
	if u == nil {
		return
	}
	w.name("usage")
	w.object(extra, func() {
		input, output := usageNames(inMessage)
		w.number(input, u.Input)
		w.number(output, u.Output)
		if given := extra["total_tokens"]; given != nil {
			w.name("total_tokens")
			w.rawValue("total_tokens", given)
		} else if inMessage {
			w.number("total_tokens", u.total())
		}
		w.number("cache_read", u.CacheRead)
		w.number("cache_write", u.CacheWrite)
		w.numberIfSet("reasoning", u.Reasoning)
		if math.IsNaN(u.Cost) || math.IsInf(u.Cost, 0) {
			w.fail("cost", errors.New("it is not a finite number"))
		} else if u.Cost != 0 {
			w.name("cost")
			w.buf = jsontext.AppendFloat(w.buf, u.Cost, 64)
		}
	})
}

func (w *encoder) meta(m *Meta, extra fields) {
	if m == nil {
		return
	}
	w.name("meta")
	w.object(extra, func() {
		change := func(name string, value *string) {
			if value != nil {
				w.text(name, *value)
			}
		}
		change("title", m.Title)
		change("summary_message_id", m.SummaryMessageID)
		change("protocol_state", m.ProtocolState)
		change("cwd", m.Cwd)
		change("harness", m.Harness)
		change("cache_id", m.CacheID)
		if m.Stopped != nil {
			w.flag("stopped", *m.Stopped)
		}
		w.usage(m.Usage, nil, false)
	})
}
