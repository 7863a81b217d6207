package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// maxAppend bounds one call's input, which is held in memory to be stored all or none.
const maxAppend = 1 << 30

func appendCommand() command {
	return command{
		name:    "append",
		summary: "Add JSONL from standard input to the journal, and print the ids",
		details: `A line without an id gets one, and a line without a parent_id follows the one
before it. If any line is refused, none is stored. One call takes up to 1 GiB.`,
		example: `echo '{"type":"message","message":{"role":"assistant","text":"Done."}}' | sessgit append`,
		run:     runAppend,
	}
}

type appendedJSON struct {
	Sequence int64        `json:"sequence"`
	ID       string       `json:"id"`
	ParentID string       `json:"parent_id"`
	Type     journal.Type `json:"type"`
}

func runAppend(in *invocation) error {
	s, err := in.Session()
	if err != nil {
		return err
	}
	entries, lines, err := readEntries(in.input())
	if err != nil {
		return fmt.Errorf("nothing was appended: %w", err)
	}
	stored, err := s.Append(in.ctx, entries...)
	if refused, ok := errors.AsType[*snapshot.EntryError](err); ok {
		return fmt.Errorf("nothing was appended: line %d: %w", lines[refused.Index], refused.Err)
	} else if err != nil {
		return err
	}
	// Unknown types are kept, so a misspelt one would drop a message from the context unseen.
	if i := slices.IndexFunc(stored, func(e journal.Entry) bool { return e.Extra["message"] != nil }); i >= 0 {
		in.warnf("line %d is stored, but its message counts only under the type \"message\", not %q", lines[i], stored[i].Type)
	}
	return in.printAppended(stored)
}

// readEntries returns the entries of JSONL, and the line that each stood on.
func readEntries(r io.Reader) (entries []journal.Entry, lines []int, err error) {
	source := &lineFeeder{in: bufio.NewReader(r)}
	for e, err := range journal.Read(source) {
		if _, torn := errors.AsType[*journal.TornError](err); torn {
			err = problem.New(session.ErrInvalid, "%w", err)
		}
		if err != nil {
			return nil, nil, err
		}
		entries, lines = append(entries, e), append(lines, source.line)
	}
	return entries, lines, nil
}

// lineFeeder hands out no more than one line at a time, so it knows which one its reader is at.
type lineFeeder struct {
	in      *bufio.Reader
	pending []byte
	line    int
	midLine bool
	total   int64
}

func (f *lineFeeder) Read(p []byte) (int, error) {
	if len(f.pending) == 0 {
		piece, err := f.in.ReadSlice('\n')
		if len(piece) == 0 || err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if f.total += int64(len(piece)); f.total > maxAppend {
			return 0, problem.New(session.ErrInvalid, "the input is over 1 GiB: append it in parts")
		}
		if !f.midLine {
			f.line++
		}
		f.pending, f.midLine = piece, err != nil
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (in *invocation) printAppended(stored []journal.Entry) error {
	list := make([]appendedJSON, len(stored))
	for i, e := range stored {
		list[i] = appendedJSON{e.Sequence, e.ID, e.ParentID, e.Type}
	}
	if in.json {
		return in.printJSON(list)
	}
	out := bufio.NewWriter(in)
	for _, e := range list {
		fmt.Fprintln(out, term.Line(e.ID, 0))
	}
	return out.Flush()
}
