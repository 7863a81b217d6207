package journal

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// decoder reads JSON values in one pass over a slice, and can be used again.
// It keeps its first error; after that, its loops end at once.
//
// Each method that reads a typed value returns false, having read nothing, if
// the next value is of another kind. The caller then refuses the member or
// keeps it as an unknown field.
type decoder struct {
	json    jsontext.Decoder
	input   bytes.Buffer // jsontext reads a Buffer in place
	data    []byte
	scratch []byte
	err     error
	// wanted describes the value that the last typed read asked for.
	wanted string
}

func (d *decoder) reset(data []byte) {
	d.data, d.err = data, nil
	d.input = *bytes.NewBuffer(data)
	// Programs in JavaScript do cut strings inside a surrogate pair, and a
	// journal should not be refused for that.
	d.json.Reset(&d.input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

var errBareCR = invalid("a carriage return alone does not end a line: save the file with LF or CRLF")

// document reads data, which must be one object and nothing more.
func (d *decoder) document(data []byte, read func() bool) error {
	d.reset(data)
	if !read() {
		d.value()
		d.fail(invalid("not a JSON object: write one object on each line"))
	}
	if rest := data[d.json.InputOffset():]; d.err == nil && !isBlank(rest) {
		if rest[0] == '\r' {
			return errBareCR
		}
		d.fail(invalid("more text follows the JSON object: write one object on each line"))
	}
	return d.err
}

func isBlank(data []byte) bool { return len(bytes.TrimLeft(data, " \t\r\n")) == 0 }

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) check(err error) {
	if err == nil {
		return
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.fail(invalid("the JSON is cut short: write one whole object on each line"))
		return
	}
	// The full message would hold a path made of the input's own text.
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		d.fail(invalid("not JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err))
	}
	d.fail(invalid("not JSON: %v", err))
}

// refuse fails with a complaint about the member being read or, if name is
// given, about that member of the object just read.
func (d *decoder) refuse(name, complaint string) {
	if d.err != nil {
		return
	}
	var path strings.Builder
	for token := range d.json.StackPointer().Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	if name != "" {
		path.WriteString("." + name)
	}
	d.fail(invalid("%s %s", strings.TrimPrefix(path.String(), "."), complaint))
}

// mismatch reads a value that a typed read turned down. Null counts as absent.
func (d *decoder) mismatch() {
	if d.value().Kind() != 'n' {
		d.refuse("", "must be "+d.wanted)
	}
}

// value returns the next value, as a part of the input.
func (d *decoder) value() jsontext.Value {
	v, err := d.json.ReadValue()
	d.check(err)
	end := int(d.json.InputOffset())
	return d.data[end-len(v) : end]
}

func (d *decoder) token() {
	_, err := d.json.ReadToken()
	d.check(err)
}

func (d *decoder) next(kind jsontext.Kind, wanted string) bool {
	d.wanted = wanted
	return d.json.PeekKind() == kind
}

// keep stores the next value in *extra as an unknown field.
func (d *decoder) keep(extra *fields, name []byte) {
	store(extra, name, d.value())
}

func store(extra *fields, name, value []byte) {
	if *extra == nil {
		*extra = fields{}
	}
	(*extra)[string(name)] = bytes.Clone(value)
}

// object calls member with each name; member reads the value.
func (d *decoder) object(member func(name []byte)) bool {
	if !d.next('{', "an object") {
		return false
	}
	d.token()
	for d.err == nil && d.json.PeekKind() != '}' {
		if quoted := d.value(); d.err == nil {
			member(unquote(nil, quoted))
		}
	}
	d.token()
	return true
}

// lookAhead returns the string member called name of the object that starts
// at or just after offset. Only an object that puts its type or role after
// the fields that depend on it pays for this second scan.
func (d *decoder) lookAhead(offset int64, name string) (found string) {
	var ahead decoder
	ahead.reset(bytes.TrimLeft(d.data[offset:], ":, \t\r\n"))
	ahead.object(func(member []byte) {
		if string(member) == name && ahead.text(&found) {
			ahead.fail(io.EOF)
		} else {
			ahead.value()
		}
	})
	return found
}

// unquote returns the content of a well-formed JSON string, using buf if it
// has escapes.
func unquote(buf, quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	// The only error is invalid UTF-8, which has then been read as U+FFFD.
	buf, _ = jsontext.AppendUnquote(buf, quoted)
	return buf
}

func (d *decoder) text(dst *string) bool {
	if !d.next('"', "a string") {
		return false
	}
	if quoted := d.value(); d.err == nil {
		d.scratch = slices.Grow(d.scratch[:0], min(len(quoted), readBuffer))
		*dst = string(unquote(d.scratch, quoted))
	}
	return true
}

func (d *decoder) flag(dst *bool) bool {
	const wanted = "true or false"
	if !d.next('t', wanted) && !d.next('f', wanted) {
		return false
	}
	*dst = d.value().Kind() == 't'
	return true
}

// peekNumber returns the text of the next value if that is a number.
func (d *decoder) peekNumber(wanted string) []byte {
	if !d.next('0', wanted) {
		return nil
	}
	rest := bytes.TrimLeft(d.data[d.json.InputOffset():], ": \t\r\n")
	return rest[:len(rest)-len(bytes.TrimLeft(rest, "+-.0123456789Ee"))]
}

func (d *decoder) float(dst *float64) bool {
	f, err := strconv.ParseFloat(string(d.peekNumber("a number")), 64)
	if err != nil {
		return false
	}
	*dst = f
	d.value()
	return true
}

// maxExact is the largest whole number up to which a float64 holds them all.
const maxExact = 1 << 53

// number reads a whole number, however it is spelled: 9000, 9000.0 or 9e3.
func (d *decoder) number(dst *int64) bool {
	text := string(d.peekNumber("a whole number"))
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || f != math.Trunc(f) || math.Abs(f) > maxExact {
			return false
		}
		n = int64(f)
	}
	*dst = n
	d.value()
	return true
}

// millis reads a duration. Clocks give fractions, which are rounded.
func (d *decoder) millis(dst *int64) bool {
	if d.number(dst) {
		return true
	}
	f, err := strconv.ParseFloat(string(d.peekNumber("a number of milliseconds")), 64)
	if err != nil || math.Abs(f) > maxExact {
		return false
	}
	*dst = int64(math.Round(f))
	d.value()
	return true
}

func readList[T any](d *decoder, dst *[]T, read func(*T) bool) bool {
	if !d.next('[', "a list") {
		return false
	}
	d.token()
	items := []T{}
	for d.err == nil && d.json.PeekKind() != ']' {
		var zero T
		if items = append(items, zero); !read(&items[len(items)-1]) {
			d.value()
			d.refuse("", "must be "+d.wanted)
		}
	}
	d.token()
	*dst = items
	return true
}

// readPointer sets *dst only if read accepts the value.
func readPointer[T any](dst **T, read func(*T) bool) bool {
	v := new(T)
	if !read(v) {
		return false
	}
	*dst = v
	return true
}
