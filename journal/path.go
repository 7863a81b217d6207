package journal

import "slices"

// Path returns the entries from a root down to id, inclusive, of a journal
// given in append order. An empty id means the journal's leaf: its last entry
// of the tree, or the target of a later leaf record. With no leaf, the path is
// empty. The result shares memory with entries.
//
// A parent that is missing ends the path. An unknown id is [ErrNotFound], and
// a cycle is [ErrInvalid].
func Path(entries []Entry, id string) ([]Entry, error) {
	t := readTree(entries)
	at, err := t.find(id)
	if err != nil {
		return nil, err
	}
	var line []int
	for ; at != none; at = t.parent(at) {
		if len(line) == len(entries) {
			return nil, cycleAt(entries[at].ID)
		}
		line = append(line, at)
	}
	path := make([]Entry, 0, len(line))
	for _, i := range slices.Backward(line) {
		path = append(path, entries[i])
	}
	return path, nil
}

func cycleAt(id string) error {
	return invalid("parent_id forms a cycle: entry %.100q is its own ancestor", id)
}

// none is the position of no entry.
const none = -1

// tree gives the shape of a journal by positions in it, because the entries
// of a file need not have ids.
type tree struct {
	entries  []Entry
	byID     map[string]int
	followed map[int]int // for each entry with Follow, the leaf at its time
	leaf     int
	// lostLeaf is the target of the last move of the leaf, if that is unknown.
	lostLeaf string
}

func readTree(entries []Entry) *tree {
	t := &tree{entries: entries, byID: make(map[string]int, len(entries)), followed: map[int]int{}, leaf: none}
	for i := range entries {
		switch e := &entries[i]; {
		case e.inTree():
			if e.Follow {
				t.followed[i] = t.leaf
			}
			if e.ID != "" {
				t.byID[e.ID] = i
			}
			t.leaf, t.lostLeaf = i, ""
		case e.Type == TypeLeaf:
			t.leaf, t.lostLeaf = t.position(e.LeafID), ""
			if t.leaf == none {
				t.lostLeaf = e.LeafID
			}
		}
	}
	return t
}

func (t *tree) position(id string) int {
	if at, ok := t.byID[id]; ok {
		return at
	}
	return none
}

// find returns the position of id, or of the leaf if id is empty.
func (t *tree) find(id string) (int, error) {
	if id == "" && t.lostLeaf == "" {
		return t.leaf, nil
	}
	if id == "" {
		return none, notFound(t.lostLeaf)
	}
	if at := t.position(id); at != none {
		return at, nil
	}
	return none, notFound(id)
}

func (t *tree) parent(at int) int {
	if t.entries[at].Follow {
		return t.followed[at]
	}
	return t.position(t.entries[at].ParentID)
}
