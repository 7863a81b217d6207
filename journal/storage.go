package journal

import (
	"context"
	"fmt"
)

// Storage holds one conversation: an append-only tree and a pointer to its
// current leaf. It is safe for concurrent use, and keeps and returns copies.
// A call that fails changes nothing.
type Storage interface {
	// Append stores all of entries, in order, or none. Each entry of the tree
	// goes under its ParentID (empty for a root) or, if Follow is set, under
	// the leaf, and becomes the leaf. A leaf record moves the leaf. An entry
	// that is not valid, an empty or repeated id, and an unknown parent or
	// leaf are [ErrInvalid]. Append may fill in Sequence and At.
	Append(ctx context.Context, entries ...Entry) error
	// GetBranch returns the entries from a root down to id, inclusive. An
	// empty id means the leaf, and an unknown one is [ErrNotFound].
	GetBranch(ctx context.Context, id string) ([]Entry, error)
	// Leaf returns the id of the leaf, or "" if there is none.
	Leaf(ctx context.Context) (string, error)
	// SetLeaf moves the leaf to id. After an empty id there is no leaf; an
	// unknown one is [ErrNotFound].
	SetLeaf(ctx context.Context, id string) error
}

// Lister is a [Storage] that can list the entries of all its branches.
type Lister interface {
	// List returns the entries in append order.
	List(ctx context.Context) ([]Entry, error)
}

// List returns the entries of s in append order or, if s is no [Lister], its
// current branch.
func List(ctx context.Context, s Storage) ([]Entry, error) {
	if lister, ok := s.(Lister); ok {
		return lister.List(ctx)
	}
	return s.GetBranch(ctx, "")
}

// AppendCompaction stores e as a compaction under the current leaf, and moves
// the leaf to it. The entry needs an id.
func AppendCompaction(ctx context.Context, s Storage, e Entry) error {
	if e.ID == "" {
		return invalid("id is missing: a compaction needs one, such as NewID returns")
	}
	e.Type, e.ParentID, e.Follow = TypeCompaction, "", true
	return s.Append(ctx, e)
}

// MoveTo goes back, or across, to the entry target, and returns the new leaf.
// Without a summary, that is target. With one, it is a new branch_summary
// under target, which tells the model what was tried on the branch it left.
func MoveTo(ctx context.Context, s Storage, target, summary string) (leaf string, err error) {
	if target == "" {
		return "", fmt.Errorf("%w: the target is empty: give the id of the entry to move to", ErrInvalid)
	}
	if summary == "" {
		if err := s.SetLeaf(ctx, target); err != nil {
			return "", err
		}
		return target, nil
	}
	if _, err := s.GetBranch(ctx, target); err != nil {
		return "", err
	}
	e := Entry{ID: NewID(), ParentID: target, Type: TypeBranchSummary, Summary: summary, FromID: target}
	if err := s.Append(ctx, e); err != nil {
		return "", err
	}
	return e.ID, nil
}
