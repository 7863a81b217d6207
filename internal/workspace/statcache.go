package workspace

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
)

// The stat cache is a base file with every folder's record, and a small file
// with the records that changed since. A turn rewrites only the second.
const (
	baseFile    = "stat"
	recentFile  = "stat-recent"
	partialFile = "stat-partial"

	cacheMagic = "sessgit stat 1\n"
	// The base is rewritten when the recent records outgrow this part of it.
	recentShare = 16
	minRecent   = 32 << 10
)

// cacheHeader describes the state that a cache file was saved for.
type cacheHeader struct {
	generation uint64 // ties a recent file to its base; 0 if there is no base
	files      Files
	anchor     string
}

// cached is a record and where it is kept.
type cached struct {
	record record
	inBase bool
}

// statCache is the last saved capture. It may also hold stale records of folders
// that are gone, so a record counts only if its parent's record names it.
type statCache struct {
	cacheHeader
	folders map[string]cached
}

func (w *Workspace) loadCache() *statCache {
	header, records := w.readCacheFile(baseFile)
	c := &statCache{cacheHeader: header, folders: make(map[string]cached, len(records))}
	c.add(records, true)
	if header, records = w.readCacheFile(recentFile); c.generation != 0 && header.generation == c.generation {
		c.cacheHeader = header
		c.add(records, false)
	}
	return c
}

func (c *statCache) add(records []record, inBase bool) {
	for _, r := range records {
		if path, ok := r.path(); ok {
			c.folders[path] = cached{r, inBase}
		}
	}
}

// saveCache writes the folders' records, as a new base if that pays, and returns
// the base's generation.
func (w *Workspace) saveCache(header cacheHeader, folders []*folder) (uint64, error) {
	var all, recent []record
	var allSize, recentSize int
	for _, f := range folders {
		all, allSize = append(all, f.record), allSize+len(f.record)
		if !f.inBase {
			recent, recentSize = append(recent, f.record), recentSize+len(f.record)
		}
	}
	if header.generation != 0 && recentSize <= max(minRecent, allSize/recentShare) && w.hasCacheFile(baseFile) {
		return header.generation, w.writeCacheFile(recentFile, encodeCache(header, recent))
	}
	w.sweepCache()
	header.generation = rand.Uint64() | 1
	if err := w.writeCacheFile(baseFile, encodeCache(header, all)); err != nil {
		return 0, err
	}
	for _, f := range folders {
		f.inBase = true
	}
	return header.generation, nil
}

// sweepCache removes the temporary files of killed writers.
func (w *Workspace) sweepCache() {
	names, _ := os.ReadDir(w.CacheDir)
	for _, d := range names {
		if strings.HasPrefix(d.Name(), "."+baseFile) || strings.HasPrefix(d.Name(), "."+trackedFile) {
			_ = disk.Remove(filepath.Join(w.CacheDir, d.Name())) // It only wastes room.
		}
	}
}

func (w *Workspace) hasCacheFile(name string) bool {
	_, err := os.Stat(filepath.Join(w.CacheDir, name))
	return err == nil
}

// readCacheFile gives nothing for a file that is missing or damaged.
func (w *Workspace) readCacheFile(name string) (cacheHeader, []record) {
	if w.CacheDir == "" {
		return cacheHeader{}, nil
	}
	data, _ := os.ReadFile(filepath.Join(w.CacheDir, name))
	return decodeCache(data)
}

func (w *Workspace) writeCacheFile(name string, data []byte) error {
	if w.CacheDir == "" {
		return nil
	}
	if err := disk.EnsureDir(w.CacheDir); err != nil {
		return err
	}
	return disk.WriteCache(filepath.Join(w.CacheDir, name), data)
}

const (
	idSize          = len(repo.ID{})
	cacheHeaderSize = 8 + 2*idSize // before it, the anchor
	lengthSize      = 4
)

func encodeCache(h cacheHeader, records []record) []byte {
	size := len(cacheMagic) + nameHeader + len(h.anchor) + cacheHeaderSize + crc32.Size
	for _, r := range records {
		size += lengthSize + len(r)
	}
	b := appendName(append(make([]byte, 0, size), cacheMagic...), h.anchor)
	b = binary.LittleEndian.AppendUint64(b, h.generation)
	b = append(append(b, h.files.Tree[:]...), h.files.Manifest[:]...)
	for _, r := range records {
		b = append(binary.LittleEndian.AppendUint32(b, uint32(len(r))), r...)
	}
	return seal(b)
}

func decodeCache(data []byte) (cacheHeader, []record) {
	b, isCache := bytes.CutPrefix(unseal(data), []byte(cacheMagic))
	anchor, b, ok := cutName(b, cacheHeaderSize)
	if !isCache || !ok {
		return cacheHeader{}, nil
	}
	header := cacheHeader{binary.LittleEndian.Uint64(b), Files{repo.ID(b[8:]), repo.ID(b[8+idSize:])}, anchor}
	var records []record
	for b = b[cacheHeaderSize:]; len(b) >= lengthSize; {
		n := binary.LittleEndian.Uint32(b)
		if b = b[lengthSize:]; uint64(n) > uint64(len(b)) {
			return cacheHeader{}, nil
		}
		records, b = append(records, b[:n:n]), b[n:]
	}
	return header, records
}

// seal adds a checksum. Cache files are not synced, so a power cut can leave
// anything in them.
func seal(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

// unseal returns what was sealed, or nil.
func unseal(b []byte) []byte {
	n := len(b) - crc32.Size
	if n < 0 || crc32.ChecksumIEEE(b[:n]) != binary.LittleEndian.Uint32(b[n:]) {
		return nil
	}
	return b[:n]
}
