package acp

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"
	"sync"

	"github.com/sessgit/sessgit/journal"
)

// maxLine bounds a message. It is large because images travel inline.
const maxLine = journal.MaxLine

// messages yields each line of r that is not blank, until r ends.
func messages(r io.Reader, limit int) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		reader := bufio.NewReaderSize(r, 64<<10)
		for {
			line, whole, err := readLine(reader, limit)
			line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
			switch {
			case !whole:
				head := message{id: raw(line).at("id"), method: raw(line).text("method")}
				if !yield(head, fail(codeBadRequest, "the message is longer than %d MiB: send a link in place of so large a file", limit>>20)) {
					return
				}
			case line != "" && !yield(parse(raw(line))):
				return
			}
			if err != nil {
				return
			}
		}
	}
}

// readLine returns the next line, of which it keeps no more than limit bytes.
func readLine(r *bufio.Reader, limit int) (line string, whole bool, err error) {
	var pieces []string
	size := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = r.ReadSlice('\n')
		if size += len(piece); size <= limit || pieces == nil {
			pieces = append(pieces, string(piece))
		}
	}
	if size > limit {
		return pieces[0], false, err
	}
	return strings.Join(pieces, ""), true, err
}

// queue hands items to one goroutine, in order and in batches. It never makes the
// sender wait.
type queue[T any] struct {
	mu     sync.Mutex
	items  []T
	closed bool
	wake   chan struct{}
	done   chan struct{} // closed once the queue is closed and all is consumed
}

func newQueue[T any](consume func([]T)) *queue[T] {
	q := &queue[T]{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for range q.wake {
			q.mu.Lock()
			batch := q.items
			q.items = nil
			q.mu.Unlock()
			consume(batch)
		}
	}()
	return q
}

// push reports whether the item was taken, as it is until the queue is closed.
func (q *queue[T]) push(item T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return false
	}
	q.items = append(q.items, item)
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return true
}

func (q *queue[T]) close() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.closed = true
		close(q.wake)
	}
	return q.done
}

// newOutbox writes lines to w, and calls broken whenever that fails.
func newOutbox(w io.Writer, broken func()) *queue[raw] {
	buffer := bufio.NewWriterSize(w, 64<<10)
	return newQueue(func(lines []raw) {
		for _, line := range lines {
			_, _ = buffer.WriteString(string(line)) // Flush reports it.
			_ = buffer.WriteByte('\n')
		}
		if buffer.Flush() != nil {
			broken()
		}
	})
}
