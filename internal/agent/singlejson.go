package agent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
)

// SingleJSON is the [Splitter] for a transcript that is one JSON object with a
// list of "messages". The members before the list make the first record, each
// message is one, and the members after it make the last. It holds one message
// at a time, and yields nothing for an object without such a list.
//
// An agent rewrites such a file whole, so it can only be read from its start.
func SingleJSON(r io.Reader, from Position) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		in := bufio.NewReader(r)
		if from.Offset > 0 {
			if _, err := in.Peek(1); err == nil {
				yield(Record{}, ErrRewritten)
			}
			return
		}
		s := &jsonSplitter{in: in}
		if mark, _ := in.Peek(len(byteOrderMark)); string(mark) == byteOrderMark { // The next read meets a failure again.
			_, _ = in.Discard(len(mark)) // they are in the buffer
			s.skipped = int64(len(mark))
			s.at.Offset = s.skipped
		}
		s.dec = json.NewDecoder(s)
		if token, _ := s.dec.Token(); token == json.Delim('{') {
			s.split(yield)
		}
	}
}

type jsonSplitter struct {
	in      io.Reader
	dec     *json.Decoder
	skipped int64
	at      Position
	ahead   []byte // read beyond at
	readErr error
}

func (s *jsonSplitter) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	s.ahead = append(s.ahead, p[:n]...)
	if !errors.Is(err, io.EOF) {
		s.readErr = err
	}
	return n, err
}

// advance moves to an offset of the decoder, counting the lines on the way.
func (s *jsonSplitter) advance(offset int64) Position {
	n := s.skipped + offset - s.at.Offset
	s.at = Position{s.at.Offset + n, s.at.Lines + bytes.Count(s.ahead[:n], []byte("\n"))}
	s.ahead = s.ahead[n:]
	return s.at
}

func (s *jsonSplitter) split(yield func(Record, error) bool) {
	header, found, err := s.members()
	if !found || err != nil || !yield(header, nil) {
		return
	}
	for err == nil && s.dec.More() {
		var message string
		var size int
		if message, size, err = s.value(); err == nil {
			start := s.advance(s.dec.InputOffset() - int64(size))
			if !yield(Record{JSON: message, Start: start, End: s.advance(s.dec.InputOffset())}, nil) {
				return
			}
		}
	}
	var last Record
	if err == nil {
		_, err = s.dec.Token()
	}
	if err == nil {
		last, _, err = s.members()
	}
	if _, after := s.dec.Token(); err != nil || !errors.Is(after, io.EOF) {
		last = Record{Damage: "the JSON is cut off or damaged after this line", Start: s.at}
	}
	_, _ = io.Copy(io.Discard, s) // readErr keeps the error.
	if s.readErr != nil {
		yield(Record{}, s.readErr)
		return
	}
	last.End = s.advance(s.at.Offset - s.skipped + int64(len(s.ahead)))
	yield(last, nil)
}

// members gathers members into one record, up to the object's end or into its messages.
func (s *jsonSplitter) members() (record Record, found bool, err error) {
	var members []string
	for !found {
		token, err := s.dec.Token()
		if err != nil {
			return Record{}, false, err
		}
		name, ok := token.(string)
		if !ok {
			break
		}
		if found = name == "messages"; found {
			if token, err := s.dec.Token(); token != json.Delim('[') {
				return Record{}, false, err
			}
			continue
		}
		value, _, err := s.value()
		if err != nil {
			return Record{}, false, err
		}
		members = append(members, Quote(name)+":"+value)
	}
	record = Record{JSON: "{" + strings.Join(members, ",") + "}", Start: s.at}
	record.End = s.advance(s.dec.InputOffset())
	return record, found, nil
}

// value reads the next value, on one line, and gives the size that it had.
func (s *jsonSplitter) value() (text string, size int, err error) {
	var raw json.RawMessage
	if err := s.dec.Decode(&raw); err != nil {
		return "", 0, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return compact.String(), len(raw), err
}
