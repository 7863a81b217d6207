package audit

import (
	"bytes"

	"github.com/sessgit/sessgit/internal/patch"
)

// block is the step in which equal ends are cut off. At least one stays around the
// change, for the diff to place it as it would in the whole file.
const block = 1 << 10

// originsOf is [patch.Origins] as a function of a line's index. Most turns change
// a small part of a file, so it compares by line only between the equal ends.
func originsOf(before, after []byte) func(line int) int {
	head := equalHead(before, after)
	skipped := bytes.Count(before[:head], []byte{'\n'})
	before, after = before[head:], after[head:]
	tail := equalTail(before, after)
	before, after = before[:len(before)-tail], after[:len(after)-tail]
	origins := patch.Origins(before, after)
	shift := bytes.Count(before, []byte{'\n'}) - len(origins)
	return func(line int) int {
		switch i := line - skipped; {
		case i < 0:
			return line
		case i >= len(origins):
			return line + shift
		case origins[i] < 0:
			return -1
		default:
			return skipped + origins[i]
		}
	}
}

// equalHead returns the size of whole lines with which both texts start.
func equalHead(a, b []byte) int {
	n := 0
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	return bytes.LastIndexByte(a[:max(n-block, 0)], '\n') + 1
}

// equalTail returns the size of whole lines with which both texts end.
func equalTail(a, b []byte) int {
	n := 0
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-block:len(a)-n], b[len(b)-n-block:len(b)-n]) {
		n += block
	}
	_, lines, _ := bytes.Cut(a[len(a)-max(n-block, 0):], []byte{'\n'})
	return len(lines)
}
