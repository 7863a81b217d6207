package journal

import (
	"bytes"
	"strings"
)

// UnmarshalJSON reads one entry and checks it as [Read] does.
func (e *Entry) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var read Entry
	if err := new(decoder).line(data, &read); err != nil {
		return err
	}
	*e = read
	return nil
}

func (d *decoder) line(data []byte, e *Entry) error {
	if err := d.document(data, func() bool { return d.entry(e) }); err != nil {
		return err
	}
	return e.checkShape()
}

func (d *decoder) entry(e *Entry) bool {
	hasParent, typed := false, false
	ok := d.object(func(name []byte) {
		fits := true
		switch string(name) {
		case "sequence":
			fits = d.number(&e.Sequence)
		case "id":
			fits = d.text(&e.ID)
		case "parent_id":
			fits, hasParent = d.text(&e.ParentID), true
		case "type":
			fits, typed = readKeyword(d, &e.Type, treeTypes(), typed), true
		case "at":
			fits = d.time(e)
		default:
			if !typed {
				e.Type, typed = keyword(d.lookAhead(0, "type"), treeTypes()), true
			}
			d.payload(e, name)
		}
		if !fits {
			d.mismatch()
		}
	})
	e.Follow = !hasParent && !e.Type.record()
	return ok
}

// readKeyword reads a type or role. Once other fields have been read on the
// strength of it, it may not change.
func readKeyword[T ~string](d *decoder, dst *T, known []T, settled bool) bool {
	var text string
	if !d.text(&text) {
		return false
	}
	word := keyword(text, known)
	if settled && word != *dst {
		d.refuse("", "is given twice")
	}
	*dst = word
	return true
}

// keyword takes "Message" for "message". Kept as an unknown type, such an
// entry would be missing from the context without a word.
func keyword[T ~string](text string, known []T) T {
	trimmed := strings.TrimSpace(text)
	for _, word := range known {
		if strings.EqualFold(trimmed, string(word)) {
			return word
		}
	}
	return T(text)
}

func (d *decoder) time(e *Entry) bool {
	const wanted = "a time in RFC 3339, such as 2026-01-02T15:04:05Z"
	if !d.next('"', wanted) {
		return false
	}
	quoted := d.value()
	if d.err != nil {
		return true
	}
	text := unquote(nil, quoted)
	if at := len("2006-01-02"); len(text) > at && text[at] == ' ' {
		text = bytes.Replace(text, []byte(" "), []byte("T"), 1) // RFC 3339 allows the space, and Python prints it.
	}
	err := e.At.UnmarshalText(text)
	if _, offset := e.At.Zone(); err != nil || max(offset, -offset) >= 24*60*60 {
		d.refuse("", "must be "+wanted)
	}
	return true
}

// payload reads a member that is not common to all entries. Another program
// may use one of our names for something else: unless the entry's type gives
// the name a meaning, a value that does not fit is kept as an unknown field.
func (d *decoder) payload(e *Entry, name []byte) {
	owned := e.Type.owns(name)
	if e.Type.tree() || e.Type.record() {
		if d.scalarField(e, name) || owned && d.nestedField(e, name) {
			return
		}
	}
	if owned {
		d.mismatch()
	} else {
		d.keep(&e.Extra, name)
	}
}

func (t Type) owns(name []byte) bool {
	isSummary := t == TypeCompaction || t == TypeBranchSummary
	isRun, isTool := t == TypeRunStart || t == TypeRunEnd, t == TypeToolStart || t == TypeToolEnd
	switch string(name) {
	case "message":
		return t == TypeMessage
	case "model_name":
		return t == TypeModelChange
	case "active_tool_names":
		return t == TypeActiveToolsChange
	case "summary", "read_files", "modified_files":
		return isSummary
	case "from_id":
		return t == TypeBranchSummary
	case "first_kept_entry_id", "tokens_before", "messages":
		return t == TypeCompaction
	case "custom_type", "data":
		return t == TypeCustom
	case "leaf_id":
		return t == TypeLeaf
	case "usage":
		return isSummary || t.record()
	case "meta":
		return t == TypeMeta
	case "turn", "prompt", "detached":
		return t == TypeTurnStart || t == TypeTurnEnd
	case "run_id", "tool_call_id", "name", "read_only", "outcome_uncertain":
		return isRun || isTool
	case "status", "error":
		return t.end()
	default:
		return false
	}
}

func (d *decoder) scalarField(e *Entry, name []byte) bool {
	switch string(name) {
	case "model_name":
		return d.text(&e.ModelName)
	case "summary":
		return d.text(&e.Summary)
	case "from_id":
		return d.text(&e.FromID)
	case "first_kept_entry_id":
		return d.text(&e.FirstKeptEntryID)
	case "tokens_before":
		return d.number(&e.TokensBefore)
	case "custom_type":
		return d.text(&e.CustomType)
	case "data":
		e.Data = bytes.Clone(d.value())
		return true
	case "leaf_id":
		return d.text(&e.LeafID)
	case "turn":
		var turn int64
		ok := d.number(&turn)
		e.Turn = int(turn)
		return ok
	case "prompt":
		return d.text(&e.Prompt)
	case "detached":
		return d.flag(&e.Detached)
	case "run_id":
		return d.text(&e.RunID)
	case "tool_call_id":
		return d.text(&e.ToolCallID)
	case "name":
		return d.text(&e.Name)
	case "read_only":
		return d.flag(&e.ReadOnly)
	case "outcome_uncertain":
		return d.flag(&e.OutcomeUncertain)
	case "status":
		return d.status(e)
	case "error":
		return d.text(&e.Error)
	default:
		return false
	}
}

func (d *decoder) status(e *Entry) bool {
	ok := d.text((*string)(&e.Status))
	if status, err := ParseStatus(string(e.Status)); err == nil && e.Type.end() {
		e.Status = status
	}
	return ok
}

func (d *decoder) nestedField(e *Entry, name []byte) bool {
	switch string(name) {
	case "message":
		return readPointer(&e.Message, d.message)
	case "messages":
		return readList(d, &e.Messages, d.message)
	case "active_tool_names":
		return readList(d, &e.ActiveToolNames, d.text)
	case "read_files":
		return readList(d, &e.ReadFiles, d.text)
	case "modified_files":
		return readList(d, &e.ModifiedFiles, d.text)
	case "usage":
		return readPointer(&e.Usage, func(u *Usage) bool { return d.usage(u, &e.usageExtra, false) })
	case "meta":
		return readPointer(&e.Meta, func(m *Meta) bool { return d.meta(m, &e.metaExtra) })
	default:
		return false
	}
}

func (d *decoder) meta(m *Meta, extra *fields) bool {
	return d.object(func(name []byte) {
		fits := true
		switch string(name) {
		case "title":
			fits = readPointer(&m.Title, d.text)
		case "summary_message_id":
			fits = readPointer(&m.SummaryMessageID, d.text)
		case "protocol_state":
			fits = readPointer(&m.ProtocolState, d.text)
		case "cwd":
			fits = readPointer(&m.Cwd, d.text)
		case "harness":
			fits = readPointer(&m.Harness, d.text)
		case "cache_id":
			fits = readPointer(&m.CacheID, d.text)
		case "stopped":
			fits = readPointer(&m.Stopped, d.flag)
		case "usage":
			fits = readPointer(&m.Usage, func(u *Usage) bool { return d.usage(u, new(fields), false) })
		default:
			d.keep(extra, name)
		}
		if !fits {
			d.mismatch()
		}
	})
}
