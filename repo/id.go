package repo

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
)

// ID names an object by the SHA-1 of its type, size and content.
type ID [20]byte

// ParseID reads an id written as 40 hex digits.
func ParseID(text string) (ID, error) {
	var id ID
	if len(text) == 2*len(id) {
		if _, err := hex.Decode(id[:], []byte(text)); err == nil {
			return id, nil
		}
	}
	return ID{}, fmt.Errorf("%.60q is not an object id: give 40 hex digits", text)
}

// EmptyTree is the id of the tree with no entries. Every store has it.
func EmptyTree() ID {
	return ID{0x4b, 0x82, 0x5d, 0xc6, 0x42, 0xcb, 0x6e, 0xb9, 0xa0, 0x60, 0xe5, 0x4b, 0xf8, 0xd6, 0x92, 0x88, 0xfb, 0xee, 0x49, 0x04}
}

// String is the id as 40 hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Short is the id's first 10 hex digits.
func (id ID) Short() string { return hex.EncodeToString(id[:5]) }

// IsZero reports whether id is the zero value, which names no object.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText writes the id as 40 hex digits.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads 40 hex digits.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

func compareIDs(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// Type is the kind of an object.
type Type uint8

// The types, numbered as in a pack.
const (
	CommitObject Type = iota + 1
	TreeObject
	BlobObject
	TagObject
)

// String is git's word for the type.
func (t Type) String() string {
	if !t.valid() {
		return "type " + strconv.Itoa(int(t))
	}
	return [...]string{"commit", "tree", "blob", "tag"}[t-1]
}

func (t Type) valid() bool { return t >= CommitObject && t <= TagObject }

// Hash is the id of the object with this type and content.
func Hash(t Type, data []byte) (id ID) {
	h := sha1.New()
	h.Write(appendObjectHeader(make([]byte, 0, 32), t, int64(len(data))))
	h.Write(data)
	h.Sum(id[:0])
	return id
}

// newHasher returns a hash that gives an object's id once it is fed the content.
func newHasher(t Type, size int64) hash.Hash {
	h := sha1.New()
	h.Write(appendObjectHeader(nil, t, size))
	return h
}

func appendObjectHeader(dst []byte, t Type, size int64) []byte {
	dst = append(append(dst, t.String()...), ' ')
	return append(strconv.AppendInt(dst, size, 10), 0)
}
