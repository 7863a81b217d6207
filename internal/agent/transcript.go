package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/project"
)

// Header is what a transcript says about itself. A field that it does not give is zero.
type Header struct {
	NativeID   string
	Dir        string // where the session began
	Started    time.Time
	ForkedFrom string // native id of the session whose history this one copies
	Parent     string // native id of the session that ran this one as a subagent
}

// Transcript is an open native transcript. Its bytes, read through ReadAt, are
// what a recorder stores, and all offsets count in them.
//
// They are the file's bytes, except where the file only refers to its history in
// other files. That history then comes first, so what is stored stands alone.
type Transcript struct {
	Header
	Path string
	Size int64 // as it was when opened; open it again to see more
	Base int64 // where the file's own bytes begin

	// Set by the adapter.
	Split        Splitter
	Translate    func(d *Decoder, record Object)
	SubagentsDir string // every JSONL file below it is a subagent's transcript

	pieces []piece
}

type piece struct {
	file      *os.File
	size      int64
	temporary bool // the file is to be removed once it is closed
}

func (p piece) close() error {
	err := p.file.Close()
	if p.temporary {
		err = errors.Join(err, disk.Remove(p.file.Name()))
	}
	return err
}

// OpenFile opens a JSONL transcript for an adapter to fill in.
func OpenFile(path string) (*Transcript, error) { return open(path, maxUnpacked) }

// OpenHeader is [OpenFile] for the first records alone: it unpacks little of a compressed file.
func OpenHeader(path string) (*Transcript, error) { return open(path, headerSize) }

func open(path string, unpacked int64) (*Transcript, error) {
	p, err := openPiece(path, unpacked)
	if err != nil {
		return nil, err
	}
	return &Transcript{Path: path, Size: p.size, Split: Lines, pieces: []piece{p}}, nil
}

func openPiece(path string, unpacked int64) (piece, error) {
	// Stat comes first because opening a named pipe would wait for a writer.
	info, err := os.Stat(path)
	if err != nil {
		return piece{}, err
	}
	if !info.Mode().IsRegular() {
		return piece{}, fmt.Errorf("%s is not a regular file: name a transcript file", path)
	}
	file, err := os.Open(path)
	if err != nil || !strings.HasSuffix(path, Compressed) {
		return piece{file: file, size: info.Size()}, err
	}
	defer file.Close()
	return unpack(file, unpacked)
}

// Prepend puts the first size bytes of another file before the transcript.
func (t *Transcript) Prepend(path string, size int64) error {
	p, err := openPiece(path, maxUnpacked)
	if err != nil {
		return err
	}
	if size < 0 || size > p.size {
		return errors.Join(fmt.Errorf("%s has %d bytes, not %d", path, p.size, size), p.close())
	}
	p.size = size
	t.pieces = slices.Insert(t.pieces, 0, p)
	t.Size += size
	t.Base += size
	return nil
}

// ReadAt implements [io.ReaderAt].
func (t *Transcript) ReadAt(b []byte, offset int64) (int, error) {
	done := 0
	for _, p := range t.pieces {
		if offset >= p.size {
			offset -= p.size
			continue
		}
		want := int(min(int64(len(b)-done), p.size-offset))
		n, err := p.file.ReadAt(b[done:done+want], offset)
		if done += n; err != nil || done == len(b) {
			return done, err
		}
		offset = 0
	}
	return done, io.EOF
}

// Section reads the bytes from one offset up to another.
func (t *Transcript) Section(from, to int64) *io.SectionReader {
	return io.NewSectionReader(t, from, max(to-from, 0))
}

// Head yields the first records of the file itself.
func (t *Transcript) Head() iter.Seq[Object] {
	return Head(t.Section(t.Base, t.Size), t.Split)
}

// Subagents lists the transcripts that the agent keeps beside this one for its
// subagents. The same adapter opens them, and their [Header] names the parent.
func (t *Transcript) Subagents() ([]string, error) {
	if t.SubagentsDir == "" {
		return nil, nil
	}
	return FilesBelow(t.SubagentsDir, ".jsonl")
}

// Close closes the transcript's files.
func (t *Transcript) Close() error {
	var err error
	for _, p := range t.pieces {
		err = errors.Join(err, p.close())
	}
	return err
}

// FilesBelow lists the files with one of the endings at any depth. A missing folder has none.
func FilesBelow(dir string, endings ...string) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) }) {
			paths = append(paths, filepath.Join(dir, path))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return paths, fmt.Errorf("list %s: %w", dir, err)
	}
	return paths, nil
}

// List gives the paths of the names in dir that match a [filepath.Match] pattern.
// Unlike a glob, it takes dir literally. What is no folder has none.
func List(dir, pattern string) ([]string, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok { // The patterns are well formed.
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// Select keeps the transcripts that belong, oldest first. One that cannot be
// opened is judged by an empty header, so that an import can still report it.
func Select(paths []string, open func(string) (*Transcript, error), belongs func(path string, h Header) bool) []string {
	started := map[string]time.Time{}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		var h Header
		if t, err := open(path); err == nil {
			h = t.Header
			_ = t.Close() // only read
		}
		started[path] = h.Started
		return !belongs(path, h)
	})
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(started[a].Compare(started[b]), cmp.Compare(a, b))
	})
	return slices.Compact(paths)
}

// Within reports whether path is the real folder dir or lies below it.
func Within(dir, path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	rel, err := filepath.Rel(dir, project.RealPath(path))
	return err == nil && filepath.IsLocal(rel)
}
