package repo

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"

	"github.com/sessgit/sessgit/internal/disk"
)

// rebuildIndexes gives an index to each whole pack that has lost its own. Git
// gc can take one: it removes an index whose pack it did not see, and a listing
// of a large folder can miss a pack that arrives meanwhile.
func (s *store) rebuildIndexes(ctx context.Context) error {
	bases, err := basesWith(s.path(packFolder), ".pack")
	if err != nil {
		return err
	}
	for _, base := range bases {
		if exists(base+".keep") || exists(base+".idx") {
			continue
		}
		// A pack that cannot be scanned is left for git index-pack.
		if index, err := s.scanPack(ctx, base); err == nil {
			if err := disk.WriteFile(base+".idx", index, 0o600); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// scanPack makes the index of a pack whose deltas name their bases by distance.
func (s *store) scanPack(ctx context.Context, base string) ([]byte, error) {
	p := &pack{base: base}
	defer p.close()
	f, size, sum, err := p.openVerified()
	if err != nil {
		return nil, err
	}
	var header [packHeaderSize]byte
	if _, err := f.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	var entries []indexEntry
	offset := int64(packHeaderSize)
	for range binary.BigEndian.Uint32(header[len(packMagic):]) {
		entry, end, err := s.scanEntry(f, place{p, offset})
		if err = firstError(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		entries, offset = append(entries, entry), end
	}
	if offset != size-idSize {
		return nil, errBadEntry
	}
	return encodeIndex(entries, sum), nil
}

func (s *store) scanEntry(f *os.File, at place) (entry indexEntry, end int64, err error) {
	stored, err := s.openEntry(f, at.offset)
	if err != nil {
		return indexEntry{}, 0, err
	}
	defer stored.Close()
	if _, err := io.Copy(io.Discard, stored); err != nil {
		return indexEntry{}, 0, err
	}
	end = stored.inflater.position()
	whole, err := s.openPacked(at)
	if err != nil {
		return indexEntry{}, 0, err
	}
	defer whole.Close()
	hasher, crc := newHasher(whole.kind, whole.size), crc32.NewIEEE()
	_, hashErr := io.Copy(hasher, whole)
	_, crcErr := io.Copy(crc, io.NewSectionReader(f, at.offset, end-at.offset))
	return indexEntry{id: ID(hasher.Sum(nil)), crc: crc.Sum32(), offset: at.offset}, end, firstError(hashErr, crcErr)
}
