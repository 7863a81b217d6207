package audit

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/repo"
)

const (
	gramSize = 4
	// minSummarized is the size below which a segment is as quick to read as its summary.
	minSummarized = 16 << 10
	// A summary is this many times smaller than its segment.
	summaryRatio = 16
)

// summary lets a search pass over a segment without inflating it, which is most of
// a search's time. Its first byte says which spellings the segment holds, and the
// rest is a Bloom filter of every run of four folded bytes.
type summary []byte

func newSummary(segmentSize int64) summary {
	return make(summary, 1+min(segmentSize, 16<<20)/summaryRatio)
}

// bit gives the place of the gram that starts text, in a filter of size bytes.
func bit(text []byte, size int) (index uint64, mask byte) {
	hash := binary.LittleEndian.Uint32(text) * 0x9e3779b1
	n := uint64(hash) * uint64(8*size) >> 32
	return n / 8, 1 << (n % 8)
}

// add takes in whole lines, and their fold.
func (s summary) add(data, folded []byte) {
	for _, kind := range []spellings{overEscaped, foreignCase} {
		if slices.ContainsFunc(kind.marks(), func(mark string) bool { return bytes.Contains(data, []byte(mark)) }) {
			s[0] |= byte(kind)
		}
	}
	for filter := s[1:]; len(folded) >= gramSize; folded = folded[1:] {
		index, mask := bit(folded, len(filter))
		filter[index] |= mask
	}
}

// rulesOut reports whether no line of the segment can pass the sieve.
func (s summary) rulesOut(sieve sieve) bool {
	return len(sieve.pieces) > 0 && spellings(s[0])&sieve.spellings == 0 && !slices.ContainsFunc(sieve.pieces, s.mayHold)
}

func (s summary) mayHold(piece []byte) bool {
	for filter := s[1:]; len(piece) >= gramSize; piece = piece[1:] {
		if index, mask := bit(piece, len(filter)); filter[index]&mask == 0 {
			return false
		}
	}
	return true
}

// summaryPath lies in the session's cache, which goes when the session does. The
// folder's name changes with the format.
func summaryPath(r *repo.Repo, seg segment) string {
	return filepath.Join(layout.Store(r.Dir()).SessionCache(seg.owner.State.ID), "search-1", seg.blob.String())
}

// readSummary returns nil unless the file is whole.
func readSummary(path string) summary {
	data, _ := os.ReadFile(path)
	end := len(data) - crc32.Size
	if end < minSummarized/summaryRatio || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	return data[:end]
}

// write needs no sync and no rename: all writers write the same bytes, and the
// checksum tells a reader if some are missing.
func (s summary) write(path string) error {
	if err := disk.EnsureDir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := disk.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.Write(binary.LittleEndian.AppendUint32(s, crc32.ChecksumIEEE(s)))
	return err
}
