package agent

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/journal"
)

const byteOrderMark = "\ufeff"

// Position is a place in a transcript.
type Position struct {
	Offset int64 `json:"offset,omitempty"`
	Lines  int   `json:"lines,omitempty"` // newlines before Offset
}

// Record is one JSON object of a transcript, or a stretch that is not one.
type Record struct {
	JSON       string // empty for a blank line and with Damage
	Damage     string // why the stretch cannot be read
	Unfinished bool   // the damage is a last line that the agent may still complete
	Start, End Position
}

// Splitter cuts a transcript, read from the given position on, into records.
type Splitter func(r io.Reader, from Position) iter.Seq2[Record, error]

// Lines is the [Splitter] for JSONL. It holds one line at a time.
func Lines(r io.Reader, at Position) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		for {
			line, size, err := readLine(in)
			last := errors.Is(err, io.EOF)
			if err != nil && !last {
				yield(Record{}, err)
				return
			}
			if size == 0 {
				return
			}
			whole := Record{Start: at, End: Position{at.Offset + size, at.Lines + 1}}
			if last {
				whole.End.Lines--
			}
			if !splitLine(line, whole, last, yield) || last {
				return
			}
			at = whole.End
		}
	}
}

// readLine drops the text of a line over the limit, but still counts its bytes.
func readLine(in *bufio.Reader) (line string, size int64, err error) {
	var pieces []string
	for {
		piece, err := in.ReadSlice('\n')
		if size == 0 && err == nil {
			return string(piece), int64(len(piece)), nil
		}
		if size += int64(len(piece)); size > journal.MaxLine {
			pieces = nil
		} else {
			pieces = append(pieces, string(piece))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(pieces, ""), size, err
		}
	}
}

func splitLine(line string, whole Record, last bool, yield func(Record, error) bool) bool {
	text := strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark))
	switch {
	case line == "":
		whole.Damage = fmt.Sprintf("the line is longer than %d MiB", journal.MaxLine>>20)
	case text == "" || isObject(text):
		whole.JSON = text
	case last && !endsInRecord(line):
		whole.Damage, whole.Unfinished = "the last line is cut off", true
	default:
		for _, r := range salvage(line, whole) {
			if !yield(r, nil) {
				return false
			}
		}
		return true
	}
	return yield(whole, nil)
}

// endsInRecord tells a record that was appended to a torn one from the inner
// object at which a line that is still being written happens to stop.
func endsInRecord(line string) bool {
	start := lastObject(line)
	before := strings.TrimSpace(line[:max(start, 0)])
	return before != "" && !strings.ContainsAny(before[len(before)-1:], ":,[")
}

// salvage finds the whole records at the end of a damaged line: an agent that
// goes on after a torn write appends its next record to the fragment.
func salvage(line string, whole Record) []Record {
	var records []Record
	end := whole.End
	for start := lastObject(line); start >= 0; start = lastObject(line) {
		at := Position{whole.Start.Offset + int64(start), whole.Start.Lines}
		records = append(records, Record{JSON: strings.TrimSpace(line[start:]), Start: at, End: end})
		line, end = line[:start], at
	}
	if strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)) != "" {
		records = append(records, Record{Damage: "the line is torn or is not a JSON object", Start: whole.Start, End: end})
	}
	slices.Reverse(records)
	return records
}

// lastObject is where the valid JSON object that ends the text begins, or -1.
func lastObject(text string) int {
	text = strings.TrimRight(text, " \t\r\n")
	if !strings.HasSuffix(text, "}") {
		return -1
	}
	depth, quoted := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		switch c := text[i]; {
		case c == '"':
			if !isEscaped(text, i) {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{':
			depth--
			if depth > 0 {
				continue
			}
			if gjson.Valid(text[i:]) {
				return i
			}
			return -1
		}
	}
	return -1
}

// Head yields the first readable records of a file: enough to tell its format
// and find its header, however much bookkeeping an agent puts first.
func Head(r io.Reader, split Splitter) iter.Seq[Object] {
	const most = 200
	return func(yield func(Object) bool) {
		seen := 0
		for record, err := range split(r, Position{}) {
			if record.JSON != "" || record.Damage != "" {
				seen++
			}
			if err != nil || seen > most || record.JSON != "" && !yield(Fields(gjson.Parse(record.JSON))) {
				return
			}
		}
	}
}
