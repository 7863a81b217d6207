package workspace

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sessgit/sessgit/internal/ascii"
)

// trackedFile caches the list: its key, its digest, then the paths.
const trackedFile = "tracked"

// trackedPaths is what the user's git tracks. It matters only for a path that
// would be left out, so most captures need just its digest, and many not that.
type trackedPaths struct {
	digest func() uint64 // never 0
	list   func() []byte // sorted, in the form of [rules.key], each ended by a NUL
}

func (w *Workspace) trackedPaths(ctx context.Context, c checkout, foldCase bool) trackedPaths {
	now := time.Now()
	index, err := lstat(filepath.Join(c.gitDir, "index"))
	if c.gitDir == "" || err != nil {
		return trackedPaths{func() uint64 { return digestPaths(nil) }, func() []byte { return nil }}
	}
	key := appendStamp(appendName(nil, c.gitDir), index)
	if foldCase {
		key[len(key)-1] ^= 0xff
	}
	list := sync.OnceValue(func() []byte {
		if digest, list := w.readTracked(key, true); digest == digestPaths(list) {
			return list
		}
		list, err := c.listTracked(ctx, foldCase)
		if err == nil && index.settled(now) {
			header := binary.LittleEndian.AppendUint64(slices.Clone(key), digestPaths(list))
			_ = w.writeCacheFile(trackedFile, append(header, list...)) // Git is asked again next time.
		}
		return list
	})
	return trackedPaths{list: list, digest: sync.OnceValue(func() uint64 {
		if digest, _ := w.readTracked(key, false); digest != 0 {
			return digest
		}
		return digestPaths(list())
	})}
}

func digestPaths(list []byte) uint64 {
	return uint64(len(list)+1)<<32 | uint64(crc32.ChecksumIEEE(list))
}

// readTracked returns a digest of 0 unless the cache was made for key.
func (w *Workspace) readTracked(key []byte, withList bool) (digest uint64, list []byte) {
	if w.CacheDir == "" {
		return 0, nil
	}
	f, err := os.Open(filepath.Join(w.CacheDir, trackedFile))
	if err != nil {
		return 0, nil
	}
	defer f.Close()
	header := len(key) + 8
	size := int64(header)
	if info, err := f.Stat(); err == nil && withList {
		size = max(size, info.Size())
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(f, data); err != nil || !bytes.HasPrefix(data, key) {
		return 0, nil
	}
	return binary.LittleEndian.Uint64(data[len(key):]), data[header:]
}

// listTracked asks git, which alone reads every kind of index. Without git, a
// capture goes on as if nothing were tracked.
func (c checkout) listTracked(ctx context.Context, foldCase bool) ([]byte, error) {
	list, err := c.git(ctx, "ls-files", "-z").Output()
	if err != nil {
		return nil, err
	}
	if foldCase {
		paths := bytes.SplitAfter([]byte(ascii.Lower(string(list))), []byte{0})
		slices.SortFunc(paths, bytes.Compare)
		list = bytes.Join(paths, nil)
	}
	return list, nil
}

// has reports whether a file is tracked, or anything below a folder.
func (t trackedPaths) has(key string, isDir bool) bool {
	want := []byte(key + "\x00")
	if isDir {
		want[len(key)] = '/'
	}
	list := t.list()
	low, high := 0, len(list) // Both stay at the start of a path.
	for low < high {
		start := low + bytes.LastIndexByte(list[low:(low+high)/2], 0) + 1
		path, _, _ := bytes.Cut(list[start:], []byte{0})
		if end := min(start+len(path)+1, len(list)); bytes.Compare(list[start:end], want) < 0 {
			low = end
		} else {
			high = start
		}
	}
	return bytes.HasPrefix(list[low:], want)
}
