package snapshot

import (
	"encoding/binary"
	"math/bits"
)

const (
	keySize = len(key{})
	// passesBeforeMap is how many passes over all keys cost less than a map of them.
	passesBeforeMap = 32
)

// keySearch finds keys in a list at little cost to a hook, which asks a hundred
// times, about new or recent ids. A filter turns away nearly all new ones, and a
// scan from the end soon meets the recent ones. Only other use pays for a map.
type keySearch struct {
	keys    []byte
	filter  []uint64
	scanned int // bytes, in all lookups
	set     map[key]bool
}

func newKeySearch(keys []byte) *keySearch {
	const keysPerWord = 8
	s := &keySearch{keys: keys, filter: make([]uint64, 1<<bits.Len(uint(len(keys)/keySize/keysPerWord)))}
	for rest := keys; len(rest) >= keySize; rest = rest[keySize:] {
		word, mask := s.place(key(rest))
		*word |= mask
	}
	return s
}

// place picks a word of the filter and three bits in it. A key is a hash already.
func (s *keySearch) place(k key) (word *uint64, mask uint64) {
	n := binary.LittleEndian.Uint64(k[:])
	return &s.filter[(n>>18)&uint64(len(s.filter)-1)], 1<<(n&63) | 1<<(n>>6&63) | 1<<(n>>12&63)
}

func (s *keySearch) has(k key) bool {
	if word, mask := s.place(k); *word&mask != mask {
		return false
	}
	if s.scanned > passesBeforeMap*len(s.keys) {
		return s.asMap()[k]
	}
	at := len(s.keys) - len(s.keys)%keySize - keySize
	for at >= 0 && key(s.keys[at:]) != k {
		at -= keySize
	}
	s.scanned += len(s.keys) - at
	return at >= 0
}

func (s *keySearch) asMap() map[key]bool {
	if s.set == nil {
		s.set = make(map[key]bool, len(s.keys)/keySize)
		for rest := s.keys; len(rest) >= keySize; rest = rest[keySize:] {
			s.set[key(rest)] = true
		}
	}
	return s.set
}
