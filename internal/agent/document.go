package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// document is JSON with comments, edited by splicing its text, so that remove is
// the exact inverse of add. A path is member names and array indexes. After an
// error the document reads as empty and no edit has an effect.
type document struct {
	text    string
	root    hujson.Value
	err     error
	newline string // empty if the document is on one line
	indent  string
}

func parseDocument(text string) *document {
	d := &document{text: text, indent: "  "}
	d.splice(0, 0, "")
	if d.err == nil && d.root.Value.Kind() != '{' {
		d.err = errors.New("the settings are not a JSON object")
	}
	if d.err != nil {
		return d
	}
	if body := text[d.root.StartOffset:d.root.EndOffset]; strings.Contains(body, "\n") || d.length() == 0 {
		d.newline = newlineOf(text)
	}
	if spans := spansOf(&d.root); len(spans) > 0 {
		if _, indent, ok := strings.Cut(text[len(strings.TrimRight(text[:spans[0].start], space)):spans[0].start], "\n"); ok {
			d.indent = cmp.Or(strings.TrimLeft(indent, "\r\n"), d.indent)
		}
	}
	return d
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *document) splice(from, to int, with string) {
	if d.err != nil {
		return
	}
	d.text = d.text[:from] + with + d.text[to:]
	d.root, d.err = hujson.Parse([]byte(withoutMark(d.text)))
	if d.err != nil {
		d.err = errors.New(strings.TrimPrefix(d.err.Error(), "hujson: "))
	}
}

// withoutMark turns a byte order mark into spaces, which keeps every offset.
func withoutMark(text string) string {
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		return strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	return text
}

// span is one member or element. Its comma, if it has one, stands at comma.
type span struct {
	name              string
	lead              hujson.Extra // the space and comments before it
	value             *hujson.Value
	start, end, comma int
}

func spansOf(v *hujson.Value) []span {
	var spans []span
	add := func(name string, first, value *hujson.Value) {
		spans = append(spans, span{name, first.BeforeExtra, value, first.StartOffset, value.EndOffset, value.EndOffset + len(value.AfterExtra)})
	}
	switch parent := v.Value.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			m := &parent.Members[i]
			name, _ := m.Name.Value.(hujson.Literal)
			add(name.String(), &m.Name, &m.Value)
		}
	case *hujson.Array:
		for i := range parent.Elements {
			add(strconv.Itoa(i), &parent.Elements[i], &parent.Elements[i])
		}
	}
	return spans
}

// indexOf prefers the last of several equal names, as the agents' parsers do.
func indexOf(spans []span, name string) int {
	for i, s := range slices.Backward(spans) {
		if s.name == name {
			return i
		}
	}
	return -1
}

// find gives the value at path, or one with no content.
func (d *document) find(path ...string) *hujson.Value {
	if d.err != nil {
		return &hujson.Value{}
	}
	v := &d.root
	for _, name := range path {
		spans := spansOf(v)
		i := indexOf(spans, name)
		if i < 0 {
			return &hujson.Value{}
		}
		v = spans[i].value
	}
	return v
}

func (d *document) length(path ...string) int { return len(spansOf(d.find(path...))) }

func (d *document) names(path ...string) []string {
	var names []string
	for _, s := range spansOf(d.find(path...)) {
		names = append(names, s.name)
	}
	return names
}

func (d *document) str(path ...string) string {
	literal, _ := d.find(path...).Value.(hujson.Literal)
	return literal.String()
}

// bare reports whether the object or array holds nothing, not even a comment.
func (d *document) bare(path ...string) bool {
	v := d.find(path...)
	if v.Value == nil || len(path) == 0 && strings.Trim(string(v.BeforeExtra)+string(v.AfterExtra), space) != "" {
		return false
	}
	return strings.Trim(d.text[v.StartOffset+1:v.EndOffset-1], space) == ""
}

func (d *document) replace(with string, path ...string) {
	v := d.find(path...)
	d.splice(v.StartOffset, v.EndOffset, with)
}

func (d *document) lineAt(depth int) string {
	if d.newline == "" {
		return ""
	}
	return d.newline + strings.Repeat(d.indent, depth)
}

// ensure adds an empty object or array where there is none, and reports whether it did.
func (d *document) ensure(kind hujson.Kind, path ...string) bool {
	open, end, want := "{", "}", "an object"
	if kind == '[' {
		open, end, want = "[", "]", "a list"
	}
	if v := d.find(path...); v.Value != nil {
		if v.Value.Kind() != kind {
			d.err = fmt.Errorf("%q is not %s", strings.Join(path, "."), want)
		}
		return false
	}
	last := len(path) - 1
	d.add(Quote(path[last])+": "+open+d.lineAt(len(path))+end, path[:last]...)
	return true
}

// add appends a member or element, after any comment that ends the last one's line.
func (d *document) add(text string, path ...string) {
	parent := d.find(path...)
	if parent.Value == nil {
		return
	}
	at := len(strings.TrimRight(d.text[:parent.EndOffset-1], space))
	text = d.lineAt(len(path)+1) + text
	spans := spansOf(parent)
	if len(spans) > 0 {
		if last := spans[len(spans)-1]; d.text[last.comma] == ',' {
			text += ","
		} else {
			d.splice(last.end, at, ","+d.text[last.end:at]+text)
			return
		}
	}
	d.splice(at, at, text)
}

// remove takes out a member or element with one comma and the space before it.
// Comments around it stay.
func (d *document) remove(path ...string) {
	spans := spansOf(d.find(path[:len(path)-1]...))
	i := indexOf(spans, path[len(path)-1])
	if i < 0 {
		return
	}
	s := spans[i]
	before, after := strings.TrimRight(d.text[:s.start], space), d.text[s.end:]
	if d.text[s.comma] == ',' {
		after = d.text[s.end:s.comma] + d.text[s.comma+1:]
	} else if i > 0 {
		comma := spans[i-1].comma
		before = before[:comma] + before[comma+1:]
	}
	inLineComment := !hujson.Extra(strings.TrimRight(string(s.lead), space)).IsValid()
	if inLineComment && !strings.HasPrefix(strings.TrimLeft(after, " \t\r"), "\n") {
		before += cmp.Or(d.newline, "\n")
	}
	d.splice(0, len(d.text), before+after)
}
