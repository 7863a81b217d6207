package journal_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
)

// conversation returns a path of calls and their results, each with size bytes of code.
func conversation(entries, size int) []journal.Entry {
	const code = "\tif err := run(\"<name>\", &options); err != nil { // keep going\n"
	text := strings.Repeat(code, size/len(code))
	path := make([]journal.Entry, entries)
	for i := range path {
		m := result(fmt.Sprint(i - 1))
		if i%2 == 0 {
			m = calls(fmt.Sprint(i))
			m.Usage = &journal.Usage{Input: 1200, Output: 80}
		}
		m.Text = text
		path[i] = journal.Entry{Sequence: int64(i + 1), ID: journal.NewID(), Type: journal.TypeMessage, Message: &m}
		if i > 0 {
			path[i].ParentID = path[i-1].ID
		}
	}
	return path
}

func TestALongPath(t *testing.T) {
	path, err := journal.Path(conversation(100_000, 0), "")
	equal(t, err, nil)
	equal(t, len(journal.BuildContext(path).Agent("", "").Messages), 100_000)
}

func BenchmarkContext(b *testing.B) {
	for _, entries := range []int{10_000, 100_000} {
		path := conversation(entries, 100)
		c := journal.BuildContext(path)
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"Path", func() { _, _ = journal.Path(path, "") }},
			{"BuildContext", func() { journal.BuildContext(path) }},
			{"Agent", func() { c.Agent("", "") }},
		} {
			b.Run(fmt.Sprintf("%s/entries=%d", step.name, entries), func(b *testing.B) {
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}

func BenchmarkJSONL(b *testing.B) {
	for _, size := range []int{100, 4000} {
		entries := conversation(1000, size)
		text := format(b, entries...)
		b.Run(fmt.Sprintf("Read/text=%d", size), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				for _, err := range journal.Read(strings.NewReader(text)) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
		b.Run(fmt.Sprintf("Write/text=%d", size), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				equal(b, journal.Write(io.Discard, entries...), nil)
			}
		})
	}
}
