package journal

import "strconv"

// UnmarshalJSON reads one message and checks it as [Read] does.
func (m *Message) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var d decoder
	var read Message
	if err := d.document(data, func() bool { return d.message(&read) }); err != nil {
		return err
	}
	if fault := read.fault(); fault != "" {
		return invalid("%s", fault)
	}
	*m = read
	return nil
}

func (d *decoder) message(m *Message) bool {
	start := d.json.InputOffset()
	hasRole, hasText, hasName := false, false, false
	ok := d.object(func(name []byte) {
		var fits bool
		switch string(name) {
		case "role":
			fits, hasRole = readKeyword(d, &m.Role, knownRoles(), hasRole), true
		case "text":
			fits = d.text(&m.Text)
			hasText = fits
		default:
			if !hasRole {
				m.Role, hasRole = keyword(d.lookAhead(start, "role"), knownRoles()), true
			}
			hasName = hasName || string(name) == "name" && d.json.PeekKind() == '"'
			fits = d.messageField(m, name)
		}
		if !fits {
			d.mismatch()
		}
	})
	switch {
	case ok && m.Role == "":
		d.refuse("role", "is missing")
	case ok && !hasText:
		d.refuse("text", `is missing: use "" for none`)
	case ok && m.Role == ToolResult && !hasName:
		d.refuse("name", "is missing")
	}
	return ok
}

// messageField reads a member other than role and text. Of an unknown role,
// it takes only what any message can have to mean what it means here.
func (d *decoder) messageField(m *Message, name []byte) bool {
	if m.Role.known() {
		return d.knownMessageField(m, name)
	}
	kind := d.json.PeekKind()
	if string(name) == "hidden" && kind == 't' || string(name) == "input_id" && kind == '"' {
		return d.knownMessageField(m, name)
	}
	d.keep(&m.Extra, name)
	return true
}

func (d *decoder) knownMessageField(m *Message, name []byte) bool {
	switch string(name) {
	case "input_id":
		return d.text(&m.InputID)
	case "hidden":
		return d.flag(&m.Hidden)
	case "parts":
		return readList(d, &m.Parts, d.part)
	case "model":
		return d.text(&m.Model)
	case "stop_reason":
		return d.text(&m.StopReason)
	case "thinking_text":
		return d.text(&m.ThinkingText)
	case "tool_calls":
		return readList(d, &m.ToolCalls, d.toolCall)
	case "turn_duration_ms":
		return d.millis(&m.TurnDurationMS)
	case "thinking_duration_ms":
		return d.millis(&m.ThinkingDurationMS)
	case "run_duration_ms":
		return d.millis(&m.RunDurationMS)
	case "usage":
		return readPointer(&m.Usage, func(u *Usage) bool { return d.usage(u, &m.usageExtra, true) })
	case "tool_call_id":
		return d.text(&m.ToolCallID)
	case "name":
		return d.text(&m.Name)
	case "is_error":
		return d.flag(&m.IsError)
	case "duration_ms":
		return d.millis(&m.DurationMS)
	case "from_id":
		return d.text(&m.FromID)
	case "tokens_before":
		return d.number(&m.TokensBefore)
	default:
		d.keep(&m.Extra, name)
		return true
	}
}

func (d *decoder) toolCall(c *ToolCall) bool {
	return d.object(func(name []byte) {
		fits := true
		switch string(name) {
		case "id":
			fits = d.text(&c.ID)
		case "name":
			fits = d.text(&c.Name)
		case "arguments":
			fits = d.text(&c.Arguments)
			d.wanted = "a string that holds JSON"
		default:
			d.keep(&c.Extra, name)
		}
		if !fits {
			d.mismatch()
		}
	})
}

// part refuses nothing inside an object, since the types of parts are open.
func (d *decoder) part(p *Part) bool {
	return d.object(func(name []byte) {
		var field *string
		switch string(name) {
		case "type":
			field = &p.Type
		case "media_type":
			field = &p.MediaType
		case "data":
			field = &p.Data
		case "uri":
			field = &p.URI
		case "text":
			field = &p.Text
		}
		if field == nil || !d.text(field) {
			d.keep(&p.Extra, name)
		} else if *field == "" {
			store(&p.Extra, name, []byte(`""`))
		}
	})
}

func (d *decoder) usage(u *Usage, extra *fields, inMessage bool) bool {
	input, output := usageNames(inMessage)
	var total []byte
	ok := d.object(func(name []byte) {
		fits := true
		switch string(name) {
		case input:
			fits = d.number(&u.Input)
		case output:
			fits = d.number(&u.Output)
		case "cache_read":
			fits = d.number(&u.CacheRead)
		case "cache_write":
			fits = d.number(&u.CacheWrite)
		case "total_tokens":
			total = d.value()
		default:
			// Other programs have objects under the last two of our names.
			if !(string(name) == "reasoning" && d.number(&u.Reasoning) || string(name) == "cost" && d.float(&u.Cost)) {
				d.keep(extra, name)
			}
		}
		if !fits {
			d.mismatch()
		}
	})
	if total != nil && (!inMessage || string(total) != strconv.FormatInt(u.total(), 10)) {
		store(extra, []byte("total_tokens"), total)
	}
	return ok
}
