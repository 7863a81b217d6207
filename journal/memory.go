package journal

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// Memory is a [Storage] and [Lister] that lives in memory. Make one with [NewMemory].
type Memory struct {
	mu      sync.RWMutex
	entries []Entry
	byID    map[string]int
	leaf    string
}

// NewMemory returns an empty Memory.
func NewMemory() *Memory { return &Memory{byID: map[string]int{}} }

// Append implements [Storage].
func (m *Memory) Append(ctx context.Context, entries ...Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	count, leaf := len(m.entries), m.leaf
	for i := range entries {
		if err := m.add(entries[i].Clone()); err != nil {
			m.rollBack(count, leaf)
			return inBatch(i, err)
		}
	}
	return nil
}

func (m *Memory) add(e Entry) error {
	if e.Follow && e.inTree() {
		e.ParentID, e.Follow = m.leaf, false
	}
	if err := m.check(&e); err != nil {
		return err
	}
	m.byID[e.ID] = len(m.entries)
	m.entries = append(m.entries, e)
	if e.inTree() {
		m.leaf = e.ID
	} else if e.Type == TypeLeaf {
		m.leaf = e.LeafID
	}
	return nil
}

func (m *Memory) check(e *Entry) error {
	switch _, taken := m.byID[e.ID]; {
	case e.ID == "":
		return invalid("id is missing: give each entry one, such as NewID returns")
	case taken:
		return invalid("id %.100q is already in use", e.ID)
	case e.inTree() && !m.canHold(e.ParentID):
		return invalid("parent_id %.100q names no entry of the conversation", e.ParentID)
	case e.Type == TypeLeaf && !m.canHold(e.LeafID):
		return unknownLeaf(e.LeafID)
	default:
		return e.Validate()
	}
}

func unknownLeaf(id string) error {
	return invalid("leaf_id %.100q names no entry of the conversation", id)
}

// canHold reports whether entries can go under id: a node, or "" for a root.
func (m *Memory) canHold(id string) bool {
	at, ok := m.byID[id]
	return id == "" || ok && m.entries[at].inTree()
}

func (m *Memory) rollBack(count int, leaf string) {
	for i := count; i < len(m.entries); i++ {
		delete(m.byID, m.entries[i].ID)
	}
	m.entries, m.leaf = slices.Delete(m.entries, count, len(m.entries)), leaf
}

// GetBranch implements [Storage].
func (m *Memory) GetBranch(_ context.Context, id string) ([]Entry, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if !m.canHold(id) {
		return nil, notFound(id)
	}
	var line []int
	for id = cmp.Or(id, m.leaf); id != ""; id = m.entries[m.byID[id]].ParentID {
		line = append(line, m.byID[id])
	}
	path := make([]Entry, 0, len(line))
	for _, i := range slices.Backward(line) {
		path = append(path, m.entries[i].Clone())
	}
	return path, nil
}

// Leaf implements [Storage].
func (m *Memory) Leaf(context.Context) (string, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.leaf, nil
}

// SetLeaf implements [Storage].
func (m *Memory) SetLeaf(ctx context.Context, id string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.canHold(id) {
		return notFound(id)
	}
	m.leaf = id
	return nil
}

// List implements [Lister].
func (m *Memory) List(context.Context) ([]Entry, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return cloneEach(m.entries, Entry.Clone), nil
}
