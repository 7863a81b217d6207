package workspace

import (
	"os"
	"sync"
)

const bulkChunk = 128 << 10

// bulkReader reads the part of the cache file that was written in one go, which
// holds most nodes, in large chunks and on whichever core first needs each.
type bulkReader struct {
	file   *os.File
	data   []byte
	chunks []sync.Once
}

// expectAll says that nearly every node is about to be loaded.
func (c *statCache) expectAll() {
	if size := min(c.fresh, c.size); size > 0 && c.bulk == nil {
		c.bulk = &bulkReader{c.file, make([]byte, size), make([]sync.Once, size/bulkChunk+1)}
	}
}

// read returns nil for a node outside that part, and on a nil reader.
func (b *bulkReader) read(at location) []byte {
	end := at.offset + int64(at.size)
	if b == nil || end > int64(len(b.data)) {
		return nil
	}
	for start := at.offset / bulkChunk * bulkChunk; start < end; start += bulkChunk {
		b.chunks[start/bulkChunk].Do(func() {
			chunk := b.data[start:min(start+bulkChunk, int64(len(b.data)))]
			_, _ = b.file.ReadAt(chunk, start) // The nodes' checksums tell.
		})
	}
	return b.data[at.offset:end:end]
}
