package repo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Mode says what a tree entry is.
type Mode uint32

// The modes. ModeGitlink, a submodule's commit, can be read but not written.
const (
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeTree       Mode = 0o040000
	ModeGitlink    Mode = 0o160000
)

// TreeEntry is one name in a tree.
type TreeEntry struct {
	Name string
	Mode Mode
	ID   ID
}

// EncodeTree is the content of the tree with these entries, in any order. It
// refuses duplicates and names that are not a [ValidName].
func EncodeTree(entries []TreeEntry) ([]byte, error) {
	if !slices.IsSortedFunc(entries, compareEntries) {
		entries = slices.Clone(entries)
		slices.SortFunc(entries, compareEntries)
	}
	size := 0
	for i, e := range entries {
		switch {
		case e.Mode != ModeFile && e.Mode != ModeExecutable && e.Mode != ModeSymlink && e.Mode != ModeTree:
			return nil, fmt.Errorf("tree entry %q has mode %o: use a file, symlink or tree mode", e.Name, e.Mode)
		case !ValidName(e.Name, e.Mode):
			return nil, fmt.Errorf("git refuses the name %q in a tree: store it under another", e.Name)
		case e.ID.IsZero():
			return nil, fmt.Errorf("tree entry %q has no id: store its object first", e.Name)
		case repeats(entries[:i], e):
			return nil, fmt.Errorf("tree has two entries named %q: keep one", e.Name)
		}
		size += len("100644 \x00") + len(e.Name) + len(e.ID)
	}
	data := make([]byte, 0, size)
	for _, e := range entries {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(data, e.Name...), 0)
		data = append(data, e.ID[:]...)
	}
	return data, nil
}

// compareEntries is git's order, in which a tree's name ends in a slash.
func compareEntries(a, b TreeEntry) int {
	n := min(len(a.Name), len(b.Name))
	if c := strings.Compare(a.Name[:n], b.Name[:n]); c != 0 {
		return c
	}
	return cmp.Compare(a.sortByte(n), b.sortByte(n))
}

func (e TreeEntry) sortByte(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.Mode == ModeTree:
		return '/'
	}
	return 0
}

// repeats reports whether the sorted entries before e hold its name. A file and
// a tree of one name need not be neighbours.
func repeats(before []TreeEntry, e TreeEntry) bool {
	if len(before) == 0 || !strings.HasPrefix(before[len(before)-1].Name, e.Name) {
		return false
	}
	_, found := findEntry(before, e.Name)
	return found
}

func findEntry(sorted []TreeEntry, name string) (TreeEntry, bool) {
	for _, mode := range [...]Mode{ModeFile, ModeTree} {
		i, found := slices.BinarySearchFunc(sorted, TreeEntry{Name: name, Mode: mode}, compareEntries)
		if found && sorted[i].Name == name {
			return sorted[i], true
		}
	}
	return TreeEntry{}, false
}

func decodeTree(data []byte) ([]TreeEntry, error) {
	const usualEntrySize = 40
	entries := make([]TreeEntry, 0, len(data)/usualEntrySize+1)
	for rest := string(data); rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		e := TreeEntry{Name: name, Mode: parseMode(octal)}
		if copy(e.ID[:], tail) < len(e.ID) || e.ID.IsZero() || e.Mode == 0 || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf("malformed entry %.60q", name)
		}
		if n := len(entries); n > 0 && compareEntries(entries[n-1], e) >= 0 || repeats(entries, e) {
			return nil, errors.New("entries repeated or out of order")
		}
		entries, rest = append(entries, e), tail[len(e.ID):]
	}
	return entries, nil
}

// parseMode gives zero for a mode that git does not know.
func parseMode(octal string) Mode {
	bits, err := strconv.ParseUint(octal, 8, 16)
	if err != nil {
		return 0
	}
	switch kind := Mode(bits) &^ 0o7777; kind {
	case ModeTree, ModeSymlink, ModeGitlink:
		return kind
	case ModeFile &^ 0o7777:
		if bits&0o100 != 0 {
			return ModeExecutable
		}
		return ModeFile
	}
	return 0
}

// Tree reads a tree's entries, in git's order. The zero ID reads as empty.
func (r *Repo) Tree(id ID) ([]TreeEntry, error) {
	if id.IsZero() || id == EmptyTree() {
		return nil, nil
	}
	data, err := r.read(id, TreeObject)
	if err != nil {
		return nil, err
	}
	entries, err := decodeTree(data)
	if err != nil {
		return nil, damaged("tree "+id.String(), err)
	}
	return entries, nil
}

// Lookup finds the entry at a slash-separated path below tree, or returns
// [ErrNotFound]. The empty path is the tree itself.
func (r *Repo) Lookup(tree ID, path string) (TreeEntry, error) {
	entry := TreeEntry{Mode: ModeTree, ID: tree}
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		entries, err := r.Tree(entry.subtree())
		if err != nil {
			return TreeEntry{}, err
		}
		var found bool
		if entry, found = findEntry(entries, name); !found {
			return TreeEntry{}, fmt.Errorf("path %q %w in tree %s", path, ErrNotFound, tree.Short())
		}
	}
	return entry, nil
}

// subtree is the tree that e names, or zero.
func (e TreeEntry) subtree() ID {
	if e.Mode == ModeTree {
		return e.ID
	}
	return ID{}
}
