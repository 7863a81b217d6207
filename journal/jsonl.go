package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxLine is the size in bytes of the longest line that is read or written,
// not counting its end.
const MaxLine = 256 << 20

const (
	readBuffer    = 32 << 10
	writeBuffer   = 256 << 10
	byteOrderMark = "\xef\xbb\xbf"
)

func tooLong() error {
	return invalid("it is over %d MiB as JSON: split it, or keep large content in a file", MaxLine>>20)
}

// LineError reports a line that could not be read.
type LineError struct {
	Line   int   // from 1, blank lines included
	Offset int64 // of the line's first byte
	Err    error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause: the reader's error, or one that wraps [ErrInvalid].
func (e *LineError) Unwrap() error { return e.Err }

// TornError reports a last line that has no newline and is not JSON, as a
// write that was cut off leaves it. All entries before it are whole.
type TornError struct {
	Line   int    // from 1, blank lines included
	Offset int64  // of the line's first byte: the length to cut the input to
	Data   []byte // the input from Offset on
}

func (e *TornError) Error() string {
	return fmt.Sprintf("line %d: the last line is cut short or is not JSON (%d bytes at offset %d): complete or remove it",
		e.Line, len(e.Data), e.Offset)
}

// Read yields the entries of JSONL as they arrive, each one valid by
// [Entry.Validate]; ids may be missing. Blank lines, CRLF, a byte order mark
// and a missing last newline are all fine. Reading ends at the first error,
// which is a [*LineError] or a [*TornError].
func Read(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := newLineReader(r)
		for {
			var e Entry
			if err := lines.read(&e); err != nil {
				if err != io.EOF { //nolint:errorlint // a wrapped EOF is the reader's failure
					yield(Entry{}, err)
				}
				return
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

type lineReader struct {
	in      *bufio.Reader
	long    []byte // gathers a line that is longer than the buffer of in
	decoder decoder
	ended   bool
	// The position of the line last read.
	line       int
	start, end int64
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{in: bufio.NewReaderSize(r, readBuffer)}
}

// read decodes the next line that is not blank, or returns io.EOF.
func (r *lineReader) read(e *Entry) error {
	for !r.ended {
		raw, err := r.nextLine()
		if err != nil {
			return r.at(err)
		}
		// Files that were joined have a mark wherever one of them began.
		text := bytes.TrimPrefix(raw, []byte(byteOrderMark))
		if isBlank(text) {
			continue
		}
		if err := r.decoder.line(text, e); err != nil {
			if r.ended && !errors.Is(err, errBareCR) && !isJSON(text) {
				return &TornError{Line: r.line, Offset: r.start, Data: bytes.Clone(raw)}
			}
			return r.at(err)
		}
		return nil
	}
	return io.EOF
}

func isJSON(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func (r *lineReader) at(err error) error {
	return &LineError{Line: r.line, Offset: r.start, Err: err}
}

// nextLine returns a line with its end. It is valid until the next call.
func (r *lineReader) nextLine() ([]byte, error) {
	r.line++
	r.start = r.end
	raw, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		raw, err = r.longLine(raw)
	}
	r.end += int64(len(raw))
	if r.ended = err == io.EOF; r.ended { //nolint:errorlint // as in Read
		err = nil
	}
	return raw, err
}

func (r *lineReader) longLine(first []byte) ([]byte, error) {
	r.long = append(r.long[:0], first...)
	for {
		more, err := r.in.ReadSlice('\n')
		if len(r.long)+len(bytes.TrimRight(more, "\r\n")) > MaxLine || len(r.long) > MaxLine {
			return nil, tooLong()
		}
		if len(r.long)+len(more) > cap(r.long) {
			// Doubling copies less than append, which grows large slices by a quarter.
			r.long = append(make([]byte, 0, min(2*len(r.long), MaxLine)+readBuffer), r.long...)
		}
		r.long = append(r.long, more...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.long, err
		}
	}
}

// Write writes entries as JSONL. If one is not valid, it writes nothing.
func Write(w io.Writer, entries ...Entry) error {
	for i := range entries {
		if err := entries[i].Validate(); err != nil {
			return inBatch(i, err)
		}
	}
	var buf []byte
	for i := range entries {
		var err error
		if buf, err = entries[i].AppendJSON(buf); err != nil {
			return inBatch(i, err)
		}
		if len(buf) >= writeBuffer || i == len(entries)-1 {
			if _, err := w.Write(buf); err != nil {
				return err
			}
			buf = buf[:0]
		}
	}
	return nil
}

func inBatch(index int, err error) error { return fmt.Errorf("entry %d: %w", index+1, err) }
