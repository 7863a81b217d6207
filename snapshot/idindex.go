package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"os"
	"strconv"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/journal"
)

// key stands for one fact about a journal, such as "this id is taken". With 64
// bits, a journal of a million entries refuses a free id once in 10^13 tries.
type key [8]byte

func keyOf(kind, name string) key {
	sum := sha256.Sum256([]byte(kind + "\x00" + name))
	return key(sum[:8])
}

func treeKey(id string) key   { return keyOf("tree", id) }
func recordKey(id string) key { return keyOf("record", id) }

// spanKey is per turn, since some models number their tool calls afresh in each.
func spanKey(e journal.Entry, turn int) key {
	return keyOf(string(e.Type)+strconv.Itoa(turn), spanOf(e).ID)
}

func startsSpan(e journal.Entry) bool {
	return e.Type == journal.TypeRunStart || e.Type == journal.TypeToolStart
}

func keysOf(e journal.Entry, turn int) []key {
	switch {
	case e.InTree():
		return []key{treeKey(e.ID)}
	case startsSpan(e):
		return []key{recordKey(e.ID), spanKey(e, turn)}
	}
	return []key{recordKey(e.ID)}
}

// indexHeader precedes the keys in the index file. The file is never synced: the
// checksum tells whether it survived, and the journal can always rebuild it.
type indexHeader struct {
	Birth    key
	Sequence int64 // the keys cover the entries up to this one
	Turn     int64 // the turn at that entry
	Size     int64
	Sum      uint32 // of the keys
	Seal     uint32 // of the fields above, since a write may store only some of them
}

const indexHeaderSize = 40

func (h indexHeader) sealed() indexHeader {
	data, _ := binary.Append(nil, binary.LittleEndian, h) // It cannot fail on fixed-size fields.
	h.Seal = crc32.ChecksumIEEE(data[:indexHeaderSize-4])
	return h
}

// idIndex answers "is this id taken" for the stored entries of a session.
type idIndex struct {
	path   string
	loaded bool
	keys   []byte
	search *keySearch // of keys, once asked
}

// load reads the index and brings it up to the stored state.
func (x *idIndex) load(s *Store, stored State) error {
	head := indexHeader{Birth: keyOf("birth", stored.Birth)}
	var found indexHeader
	data, _ := os.ReadFile(x.path) // Without it, the index is built anew.
	if n, err := binary.Decode(data, binary.LittleEndian, &found); err == nil && found == found.sealed() &&
		found.Birth == head.Birth && found.Sequence <= stored.Sequence &&
		found.Size >= 0 && found.Size <= int64(len(data)-n) && crc32.ChecksumIEEE(data[n:][:found.Size]) == found.Sum {
		head, x.keys = found, data[n:][:found.Size]
	}
	if head.Sequence < stored.Sequence {
		if err := x.read(s.Entries(stored.ID, head.Sequence+1), int(head.Turn)); err != nil {
			return err
		}
	}
	if head.Sequence < stored.Sequence || head != found {
		if f, err := openCache(x.path); err == nil {
			writeKeys(f, head, x.keys[head.Size:], stored)
			_ = f.Close() // The checksum tells.
		}
	}
	x.loaded = true
	return nil
}

// loadInherited indexes what a session that is not yet published starts with.
func (x *idIndex) loadInherited(s *Store, from Snapshot) error {
	err := x.read(s.Journal(from, 1), 0)
	x.loaded = err == nil
	return err
}

func (x *idIndex) read(entries iter.Seq2[journal.Entry, error], turn int) error {
	for e, err := range entries {
		if err != nil {
			return err
		}
		if e.Type == journal.TypeTurnStart {
			turn = e.Turn
		}
		x.keys = appendKeys(x.keys, keysOf(e, turn))
	}
	return nil
}

func (x *idIndex) has(k key) bool {
	if x.search == nil {
		x.search = newKeySearch(x.keys)
	}
	return x.search.has(k)
}

// extend adds the keys of the entries that took the journal from before to after.
// An index that was not up to date stays behind, to catch up when next asked.
func (x *idIndex) extend(keys []key, before, after State) {
	added := appendKeys(nil, keys)
	if x.loaded {
		x.keys, x.search = append(x.keys, added...), nil
	}
	f, err := disk.OpenFile(x.path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer f.Close()
	var head indexHeader
	data := make([]byte, indexHeaderSize)
	if _, err := f.ReadAt(data, 0); err != nil {
		return
	}
	if _, err := binary.Decode(data, binary.LittleEndian, &head); err == nil && head == head.sealed() &&
		head.Birth == keyOf("birth", before.Birth) && head.Sequence == before.Sequence {
		writeKeys(f, head, added, after)
	}
}

func writeKeys(f *disk.File, head indexHeader, keys []byte, upTo State) {
	if _, err := f.WriteAt(keys, indexHeaderSize+head.Size); err != nil {
		return
	}
	head.Sequence, head.Turn = upTo.Sequence, int64(upTo.Turn.Number)
	head.Size += int64(len(keys))
	head.Sum = crc32.Update(head.Sum, crc32.IEEETable, keys)
	if data, err := binary.Append(nil, binary.LittleEndian, head.sealed()); err == nil {
		_, _ = f.WriteAt(data, 0) // The checksum tells.
	}
}

func appendKeys(dst []byte, keys []key) []byte {
	for _, k := range keys {
		dst = append(dst, k[:]...)
	}
	return dst
}
