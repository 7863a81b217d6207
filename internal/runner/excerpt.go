package runner

import (
	"fmt"
	"strings"
	"sync"
)

// keptAtEachEnd bounds the memory and the journal space that one program's output takes.
const keptAtEachEnd = 512 << 10

// excerpt keeps the start and the end of what is written to it. It is safe for concurrent use.
type excerpt struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += int64(len(data))
	n := min(len(data), keptAtEachEnd-len(e.head))
	e.head, e.tail = append(e.head, data[:n]...), append(e.tail, data[n:]...)
	if len(e.tail) > 2*keptAtEachEnd {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-keptAtEachEnd:]...)
	}
	return len(data), nil
}

// String returns the text without its last line break, and says how much is left out.
func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	tail, gap := e.tail[max(0, len(e.tail)-keptAtEachEnd):], ""
	if missing := e.total - int64(len(e.head)+len(tail)); missing > 0 {
		gap = fmt.Sprintf("\n[%d bytes of output left out]\n", missing)
	}
	return strings.TrimRight(strings.ToValidUTF8(string(e.head)+gap+string(tail), "\uFFFD"), "\r\n")
}
