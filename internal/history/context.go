package history

import (
	"context"
	"errors"
	"slices"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Context builds a session's conversation as it stood at state. It passes over the
// stretches of the journal that an earlier call found compacted or set aside, and
// reads them again only when the conversation has gone back into one.
func Context(ctx context.Context, s *snapshot.Store, state snapshot.State) (journal.Context, error) {
	if state.Leaf == "" {
		return journal.BuildContext(nil), nil
	}
	known := loadOutline(s, state)
	path, err := readPath(ctx, s, state, known.Gaps)
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		return journal.Context{}, err
	}
	switch {
	case err == nil && path[0].ParentID == "": // It is whole.
	case err == nil && known.continues(path):
		path = slices.Concat(known.Settings, path)
	default:
		if path, err = readPath(ctx, s, state, nil); err != nil {
			return journal.Context{}, err
		}
	}
	outlineOf(state, path).saveOver(s, state, known)
	return journal.BuildContext(path), nil
}

// readPath returns the path to the leaf, from as far up as it gets outside the gaps.
func readPath(ctx context.Context, s *snapshot.Store, state snapshot.State, gaps []gap) ([]journal.Entry, error) {
	var tree []journal.Entry
	next := int64(1)
	for _, g := range append(slices.Clip(gaps), gap{First: state.Sequence + 1}) {
		last := min(g.First-1, state.Sequence)
		if next <= last {
			for e, err := range s.Entries(state.ID, next) {
				if err != nil {
					return nil, err
				}
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				if e.InTree() {
					tree = append(tree, e)
				}
				if e.Sequence >= last {
					break
				}
			}
		}
		next = g.Last + 1
	}
	return journal.Path(tree, state.Leaf)
}

// contextStart returns where the part of a path begins that [journal.BuildContext]
// takes messages from, and the id of the compaction that puts it there, if any. sure is
// false if more of the path, above what is given, could move the start.
func contextStart(path []journal.Entry) (start int, compaction string, sure bool) {
	for at := len(path) - 1; at >= 0; at-- {
		e := &path[at]
		if e.Type != journal.TypeCompaction {
			continue
		}
		if e.Messages != nil || e.FirstKeptEntryID == "" {
			return at, e.ID, true
		}
		if kept := slices.IndexFunc(path[:at], func(k journal.Entry) bool { return k.ID == e.FirstKeptEntryID }); kept >= 0 {
			return kept, e.ID, true
		}
		return at, e.ID, false
	}
	return 0, "", false
}
