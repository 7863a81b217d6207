package gc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

const (
	minPhrase  = 8  // shorter text matches by chance
	maxPhrase  = 40 // a longer run is known by its start
	maxPhrases = 500_000
	maxSample  = 1 << 20 // of each version of a file
)

// phrases finds pieces of files in JSON. An agent's tools number, indent and cut
// what they read, and JSON writers escape it in different ways, so a piece is a
// run within one line that no writer would escape.
type phrases struct {
	all     map[string]bool
	lengths map[uint64]uint64 // by a phrase's first bytes, a bit for each length that occurs
	likely  [1 << 16]bool     // by a hash of those bytes; spares most lookups
}

func newPhrases() *phrases { return &phrases{all: map[string]bool{}, lengths: map[uint64]uint64{}} }

func slot(head uint64) uint64 { return head * 0x9E3779B97F4A7C15 >> 48 }

func (p *phrases) learn(file []byte) {
	escaped := func(r rune) bool { return r < ' ' || r == '\uFEFF' || strings.ContainsRune(`"\<>&`, r) }
	for run := range bytes.FieldsFuncSeq(file, escaped) {
		if run = bytes.TrimSpace(run); len(run) < minPhrase || len(p.all) >= maxPhrases {
			continue
		}
		run = run[:min(len(run), maxPhrase)]
		head := binary.LittleEndian.Uint64(run)
		p.all[string(run)], p.likely[slot(head)] = true, true
		p.lengths[head] |= 1 << len(run)
	}
}

func (p *phrases) appearIn(text []byte) bool {
	for ; len(text) >= minPhrase; text = text[1:] {
		head := binary.LittleEndian.Uint64(text)
		if !p.likely[slot(head)] {
			continue
		}
		for lengths := p.lengths[head]; lengths != 0; lengths &= lengths - 1 {
			if n := bits.TrailingZeros64(lengths); n <= len(text) && p.all[string(text[:n])] {
				return true
			}
		}
	}
	return false
}
