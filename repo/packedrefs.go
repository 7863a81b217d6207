package repo

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sessgit/sessgit/internal/disk"
)

const (
	packedRefsFile    = "packed-refs"
	maxPackedRefsSize = 256 << 20
)

// packedRef is one line of packed-refs.
type packedRef struct{ name, value string }

// packedRefs is the parsed file.
type packedRefs struct {
	text    string
	refs    []packedRef // sorted by name
	garbled error       // set if a line names no ref, so that any ref may be lost
}

func parsePackedRefs(text string) packedRefs {
	const usualLineSize = 80
	p := packedRefs{text: text, refs: make([]packedRef, 0, len(text)/usualLineSize)}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if ref, ok := parsePackedLine(line); ok {
			p.refs = append(p.refs, ref)
		} else if p.garbled == nil && line[0] != '#' && line[0] != '^' && strings.TrimSpace(line) != "" {
			p.garbled = damaged(packedRefsFile, fmt.Errorf("line %d names no ref", number))
		}
	}
	if byName := func(a, b packedRef) int { return strings.Compare(a.name, b.name) }; !slices.IsSortedFunc(p.refs, byName) {
		slices.SortStableFunc(p.refs, byName)
	}
	return p
}

func parsePackedLine(line string) (packedRef, bool) {
	value, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	return packedRef{name: name, value: value}, line[0] != '#' && strings.HasPrefix(name, "refs/")
}

// from lists the refs whose names start with prefix.
func (p packedRefs) from(prefix string) []packedRef {
	start, _ := slices.BinarySearchFunc(p.refs, prefix, func(ref packedRef, name string) int { return strings.Compare(ref.name, name) })
	end := start
	for end < len(p.refs) && strings.HasPrefix(p.refs[end].name, prefix) {
		end++
	}
	return p.refs[start:end]
}

func (p packedRefs) find(name string) (packedRef, bool) {
	i, found := slices.BinarySearchFunc(p.refs, name, func(ref packedRef, name string) int { return strings.Compare(ref.name, name) })
	if !found {
		return packedRef{}, false
	}
	return p.refs[i], true
}

// without is the file's text less a ref, and the peeled value that may follow it.
func (p packedRefs) without(name string) []byte {
	text := make([]byte, 0, len(p.text))
	dropping := false
	for line := range strings.Lines(p.text) {
		if ref, ok := parsePackedLine(line); ok || line[0] != '^' {
			dropping = ok && ref.name == name
		}
		if !dropping {
			text = append(text, line...)
		}
	}
	return text
}

// packedRefsCache parses the file again only when it has been replaced.
type packedRefsCache struct {
	mu     sync.Mutex
	file   *os.File // stays open, so that no later file can have its inode
	info   fs.FileInfo
	parsed packedRefs
}

func (c *packedRefsCache) read(path string) (packedRefs, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file != nil {
		now, err := os.Stat(path)
		if err == nil && os.SameFile(now, c.info) && now.Size() == c.info.Size() && now.ModTime().Equal(c.info.ModTime()) {
			return c.parsed, nil
		}
		c.forget()
	}
	f, info, err := openFile(path)
	if absent(err) {
		return packedRefs{}, nil
	} else if err != nil {
		return packedRefs{}, err
	}
	data, err := readOpenFile(f, info.Size(), maxPackedRefsSize)
	if err != nil {
		_ = f.Close() // It was only read.
		return packedRefs{}, err
	}
	c.file, c.info, c.parsed = f, info, parsePackedRefs(string(data))
	return c.parsed, nil
}

func (c *packedRefsCache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget()
}

func (c *packedRefsCache) forget() {
	if c.file != nil {
		_ = c.file.Close() // It was only read.
	}
	c.file, c.parsed = nil, packedRefs{}
}

func (s *store) packedRef(name string) (ID, error) {
	packed, err := s.packedRefs.read(s.path(packedRefsFile))
	if ref, found := packed.find(name); found {
		return parseRefValue(name, ref.value)
	}
	return ID{}, firstError(err, packed.garbled, refNotFound(name))
}

// removePackedRef needs the lock of packed-refs.
func (s *store) removePackedRef(name string) error {
	packed, err := s.packedRefs.read(s.path(packedRefsFile))
	if _, found := packed.find(name); !found {
		return err
	}
	return disk.WriteFile(s.path(packedRefsFile), packed.without(name), 0o600)
}
