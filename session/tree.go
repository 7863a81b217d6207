package session

import (
	"context"
	"slices"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Tree gives the session's conversation as a [journal.Storage], for
// [journal.MoveTo], [journal.AppendCompaction], [journal.Import] and the like.
// Every change is a synced journal entry.
func (s *Session) Tree() journal.Storage { return tree{s} }

type tree struct{ session *Session }

func (t tree) Append(ctx context.Context, entries ...journal.Entry) error {
	for i, e := range entries {
		if e.ID == "" {
			return &snapshot.EntryError{Index: i, Err: problem.New(ErrInvalid, "id is empty: give each entry its own")}
		}
	}
	_, err := t.session.Append(ctx, entries...)
	return err
}

func (t tree) GetBranch(ctx context.Context, id string) ([]journal.Entry, error) {
	entries, err := t.session.allEntries(ctx)
	if err != nil {
		return nil, err
	}
	return journal.Path(entries, id)
}

func (t tree) Leaf(context.Context) (string, error) {
	b, err := t.session.branch()
	return b.State.Leaf, err
}

func (t tree) SetLeaf(ctx context.Context, id string) error {
	_, err := t.session.Append(ctx, journal.Entry{Type: journal.TypeLeaf, LeafID: id})
	return err
}

func (t tree) List(ctx context.Context) ([]journal.Entry, error) {
	entries, err := t.session.allEntries(ctx)
	return slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.InTree() }), err
}
