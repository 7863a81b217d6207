package repo

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sort"
	"sync/atomic"
)

// The layout of a version 2 pack index: the magic, a count of ids for each
// first byte, then tables of ids, CRCs, offsets and large offsets, and last the
// checksums of the pack and of the index.
const (
	indexMagic  = "\xfftOc\x00\x00\x00\x02"
	idSize      = 20
	idsStart    = 8 + 256*4
	largeOffset = 1 << 31

	// indexPage is how much one search reads at once.
	indexPage = 4 << 10
	// maxLoadedIndex is the size above which an index is never held in memory.
	maxLoadedIndex = 32 << 20
)

var errBadIndex = errors.New("malformed pack index")

// index searches a pack index in place, so that one lookup costs the same at
// any size. Once lookups have read as much as the file holds, it is loaded.
type index struct {
	file    io.ReaderAt
	size    int64
	fanout  [256]uint32
	lookups atomic.Int64
	loaded  atomic.Pointer[[]byte]
}

// indexEntry says where in a pack an object is.
type indexEntry struct {
	id     ID
	crc    uint32
	offset int64
}

func loadedIndex(data []byte) (*index, error) {
	x := &index{size: int64(len(data))}
	x.loaded.Store(&data)
	return x, x.readFanout()
}

func (x *index) readFanout() error {
	head, err := x.bytes(0, idsStart)
	if err != nil {
		return err
	}
	for i := range x.fanout {
		x.fanout[i] = binary.BigEndian.Uint32(head[len(indexMagic)+4*i:])
	}
	if string(head[:len(indexMagic)]) != indexMagic || !slices.IsSorted(x.fanout[:]) || x.size < x.largeStart()+2*idSize {
		return errBadIndex
	}
	return nil
}

func (x *index) count() int64        { return int64(x.fanout[255]) }
func (x *index) crcStart() int64     { return idsStart + x.count()*idSize }
func (x *index) offsetsStart() int64 { return x.crcStart() + x.count()*4 }
func (x *index) largeStart() int64   { return x.offsetsStart() + x.count()*4 }

func (x *index) bytes(offset, n int64) ([]byte, error) {
	if offset+n > x.size {
		return nil, errBadIndex
	}
	if data := x.loaded.Load(); data != nil {
		return (*data)[offset : offset+n], nil
	}
	data := make([]byte, n)
	_, err := x.file.ReadAt(data, offset)
	return data, err
}

// seek returns the position and value of the first id that is not below id,
// among those with the same first byte. If there is none, found is false.
func (x *index) seek(id ID) (position int64, next ID, found bool, err error) {
	low, high := int64(0), int64(x.fanout[id[0]])
	if id[0] > 0 {
		low = int64(x.fanout[id[0]-1])
	}
	for (high-low)*idSize > indexPage {
		middle := (low + high) / 2
		probe, err := x.bytes(idsStart+middle*idSize, idSize)
		if err != nil {
			return 0, ID{}, false, err
		}
		if bytes.Compare(probe, id[:]) < 0 {
			low = middle + 1
		} else {
			high = middle + 1
		}
	}
	ids, err := x.bytes(idsStart+low*idSize, (high-low)*idSize)
	if err != nil {
		return 0, ID{}, false, err
	}
	i := sort.Search(int(high-low), func(i int) bool { return bytes.Compare(ids[i*idSize:][:idSize], id[:]) >= 0 })
	return low + int64(i), next, copy(next[:], ids[i*idSize:]) > 0, nil
}

// find returns the offset of id in the pack, or zero.
func (x *index) find(id ID) (int64, error) {
	if x.loaded.Load() == nil && x.size <= maxLoadedIndex && x.lookups.Add(1) == x.size/indexPage+1 {
		if data, err := x.bytes(0, x.size); err == nil {
			x.loaded.Store(&data)
		}
	}
	position, next, found, err := x.seek(id)
	if err != nil || !found || next != id {
		return 0, err
	}
	field, err := x.bytes(x.offsetsStart()+4*position, 4)
	if err != nil {
		return 0, err
	}
	return x.offset(field)
}

// offset decodes an entry of the offset table.
func (x *index) offset(field []byte) (int64, error) {
	offset := uint64(binary.BigEndian.Uint32(field))
	if offset >= largeOffset {
		wide, err := x.bytes(x.largeStart()+8*int64(offset-largeOffset), 8)
		if err != nil {
			return 0, err
		}
		offset = binary.BigEndian.Uint64(wide)
	}
	if offset < packHeaderSize || offset > math.MaxInt64/2 {
		return 0, errBadIndex
	}
	return int64(offset), nil
}

// between lists the ids from low to high, both included.
func (x *index) between(low, high ID) ([]ID, error) {
	position, _, _, err := x.seek(low)
	if err != nil {
		return nil, err
	}
	var ids []ID
	for ; position < x.count(); position++ {
		id, err := x.bytes(idsStart+position*idSize, idSize)
		if err != nil || compareIDs(ID(id), high) > 0 {
			return ids, err
		}
		if len(ids) > 0 && compareIDs(ID(id), ids[len(ids)-1]) < 0 {
			return ids, errBadIndex
		}
		if compareIDs(ID(id), low) >= 0 {
			ids = append(ids, ID(id))
		}
	}
	return ids, nil
}

// entries lists the whole index, after checking it against its checksum.
func (x *index) entries() ([]indexEntry, error) {
	source := x.file
	if data := x.loaded.Load(); data != nil {
		source = bytes.NewReader(*data)
	}
	if _, err := checkTrailer(source, x.size); err != nil {
		return nil, err
	}
	tables, err := x.bytes(0, x.largeStart())
	if err != nil {
		return nil, err
	}
	entries := make([]indexEntry, x.count())
	for i := range x.count() {
		entries[i] = indexEntry{id: ID(tables[idsStart+i*idSize:]), crc: binary.BigEndian.Uint32(tables[x.crcStart()+4*i:])}
		if entries[i].offset, err = x.offset(tables[x.offsetsStart()+4*i:]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// checkTrailer checks that a file ends in the SHA-1 of the rest, and returns it.
func checkTrailer(file io.ReaderAt, size int64) (ID, error) {
	var trailer ID
	if size < idSize {
		return ID{}, io.ErrUnexpectedEOF
	}
	if _, err := file.ReadAt(trailer[:], size-idSize); err != nil {
		return ID{}, err
	}
	sum, err := checksum(file, size-idSize)
	if err == nil && sum != trailer {
		err = errors.New("wrong checksum")
	}
	return sum, err
}

func checksum(file io.ReaderAt, size int64) (ID, error) {
	h := sha1.New()
	_, err := io.Copy(h, io.NewSectionReader(file, 0, size))
	return ID(h.Sum(nil)), err
}

// encodeIndex sorts entries and returns the index of their pack.
func encodeIndex(entries []indexEntry, packSum ID) []byte {
	slices.SortFunc(entries, func(a, b indexEntry) int { return compareIDs(a.id, b.id) })
	data := append(make([]byte, 0, idsStart+len(entries)*(idSize+8)+2*idSize), indexMagic...)
	count := 0
	for first := range 256 {
		for count < len(entries) && int(entries[count].id[0]) == first {
			count++
		}
		data = binary.BigEndian.AppendUint32(data, uint32(count))
	}
	for _, e := range entries {
		data = append(data, e.id[:]...)
	}
	for _, e := range entries {
		data = binary.BigEndian.AppendUint32(data, e.crc)
	}
	var large []byte
	for _, e := range entries {
		field := uint32(e.offset)
		if e.offset >= largeOffset {
			field = largeOffset | uint32(len(large)/8)
			large = binary.BigEndian.AppendUint64(large, uint64(e.offset))
		}
		data = binary.BigEndian.AppendUint32(data, field)
	}
	data = append(append(data, large...), packSum[:]...)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}
