package repo

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

const (
	packMagic      = "PACK\x00\x00\x00\x02"
	packHeaderSize = 12

	// Two more types exist only in packs: deltas that name their base by its
	// distance and by its id.
	offsetDelta Type = 6
	refDelta    Type = 7
)

var errBadEntry = errors.New("malformed pack entry")

// entryHeader is what precedes the zlib stream of an object in a pack.
type entryHeader struct {
	kind     Type
	size     int64 // of the stream's content, which for a delta is the delta
	distance int64 // back to the base of an offsetDelta
	base     ID    // of a refDelta
}

func appendEntryHeader(dst []byte, t Type, size int64) []byte {
	first := byte(t)<<4 | byte(size&15)
	if size < 16 {
		return append(dst, first)
	}
	return binary.AppendUvarint(append(dst, first|0x80), uint64(size>>4))
}

func readEntryHeader(r io.ByteReader) (entryHeader, error) {
	first, err := r.ReadByte()
	if err != nil {
		return entryHeader{}, err
	}
	h := entryHeader{kind: Type(first >> 4 & 7), size: int64(first & 15)}
	if first&0x80 != 0 {
		high, err := binary.ReadUvarint(r)
		if err != nil || high > math.MaxInt64>>5 {
			return h, firstError(err, errBadEntry)
		}
		h.size |= int64(high) << 4
	}
	switch {
	case h.kind == offsetDelta:
		h.distance, err = readDistance(r)
	case h.kind == refDelta:
		for i := 0; i < len(h.base) && err == nil; i++ {
			h.base[i], err = r.ReadByte()
		}
	case !h.kind.valid():
		err = errBadEntry
	}
	return h, err
}

// readDistance reads groups of seven bits, the highest first. Each group after
// the first adds one to those before it, so that no number has two spellings.
func readDistance(r io.ByteReader) (int64, error) {
	for distance := int64(-1); distance < math.MaxInt64>>8; {
		c, err := r.ReadByte()
		if err != nil {
			return 0, err
		}
		distance = (distance+1)<<7 | int64(c&0x7f)
		if c&0x80 == 0 {
			return distance, nil
		}
	}
	return 0, errBadEntry
}

func appendDistance(dst []byte, distance int64) []byte {
	var groups [10]byte
	i := len(groups) - 1
	groups[i] = byte(distance & 0x7f)
	for distance >>= 7; distance > 0; distance >>= 7 {
		distance--
		i--
		groups[i] = 0x80 | byte(distance&0x7f)
	}
	return append(dst, groups[i:]...)
}
