package journal

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// encoder appends JSON objects member by member. It keeps its first error.
type encoder struct {
	buf []byte
	err error
	// dry leaves out the content of strings, for a caller that only wants err.
	dry bool
	// written lists the names in each open object that has unknown fields, so
	// that none of those repeats a known one.
	written []string
	depth   int
}

// object writes the members that known adds, then those of extra by name.
func (w *encoder) object(extra fields, known func()) {
	start := len(w.written)
	if len(extra) > 0 {
		w.depth++
	}
	w.buf = append(w.buf, '{')
	known()
	if len(extra) > 0 {
		w.unknown(extra, w.written[start:])
		w.depth--
	}
	w.buf = append(w.buf, '}')
	w.written = w.written[:start]
}

func (w *encoder) unknown(extra fields, taken []string) {
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if !slices.Contains(taken, name) {
			w.comma()
			w.quote(name)
			w.buf = append(w.buf, ':')
			w.rawValue(name, extra[name])
		}
	}
}

func (w *encoder) comma() {
	if last := w.buf[len(w.buf)-1]; last != '{' && last != '[' {
		w.buf = append(w.buf, ',')
	}
}

func (w *encoder) name(name string) {
	if w.depth > 0 {
		w.written = append(w.written, name)
	}
	w.comma()
	w.buf = append(w.buf, '"')
	w.buf = append(w.buf, name...)
	w.buf = append(w.buf, '"', ':')
}

func (w *encoder) quote(s string) {
	if w.dry {
		s = ""
	}
	// The only error is invalid UTF-8, which has then been written as U+FFFD.
	w.buf, _ = jsontext.AppendQuote(w.buf, s)
}

func (w *encoder) fail(name string, err error) {
	if w.err == nil {
		w.err = invalid("%.100q cannot be written: %v", name, err)
	}
}

// rawValue writes value on one line, its strings and numbers as they are.
func (w *encoder) rawValue(name string, value []byte) {
	buf, err := jsontext.AppendFormat(w.buf, value,
		jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true),
		jsontext.AllowDuplicateNames(true))
	if err == nil && tooDeep(value) {
		err = errors.New("it is nested too deeply")
	}
	if err != nil {
		w.fail(name, err)
		return
	}
	w.buf = buf
}

// tooDeep reports whether a valid value, once inside an entry, would pass the
// depth that the decoder accepts. What is written must be readable.
func tooDeep(value []byte) bool {
	const decoderDepth, around = 10000, 5 // entry, messages, message, parts, part
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= decoderDepth-around {
		return false
	}
	return !isJSON(slices.Concat(bytes.Repeat([]byte("["), around), value, bytes.Repeat([]byte("]"), around)))
}

func (w *encoder) text(name, value string) {
	w.name(name)
	w.quote(value)
}

func (w *encoder) number(name string, value int64) {
	w.name(name)
	w.buf = strconv.AppendInt(w.buf, value, 10)
}

func (w *encoder) flag(name string, value bool) {
	w.name(name)
	w.buf = strconv.AppendBool(w.buf, value)
}

func (w *encoder) textIfSet(name, value string) {
	if value != "" {
		w.text(name, value)
	}
}

func (w *encoder) numberIfSet(name string, value int64) {
	if value != 0 {
		w.number(name, value)
	}
}

func (w *encoder) flagIfSet(name string, value bool) {
	if value {
		w.flag(name, value)
	}
}

// writeList writes items unless they are nil: an empty list has a meaning.
func writeList[T any](w *encoder, name string, items []T, write func(*T)) {
	if items == nil {
		return
	}
	w.name(name)
	w.buf = append(w.buf, '[')
	for i := range items {
		w.comma()
		write(&items[i])
	}
	w.buf = append(w.buf, ']')
}

func (w *encoder) texts(name string, items []string) {
	writeList(w, name, items, func(s *string) { w.quote(*s) })
}
