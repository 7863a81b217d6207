// Package rewrite makes changed copies of session histories, for a purge or a
// redacted push.
//
// The result depends only on the commits and the rules: the same input gives the
// same ids, and history that forks shared stays shared. Snapshot ids, numbers,
// authors and times survive, and a commit that no rule changes keeps its id. Each
// distinct segment and set of files meets its rule once, so the cost follows what
// the snapshots changed, not their size.
//
// New objects go into a batch. What is unchanged is left out of it, so a live ref
// must reach the input until the batch is published.
package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Rules say what changes. A nil rule changes nothing. Each must give the same
// result for the same input.
type Rules struct {
	// Files changes a workspace, with its new objects in the batch. Zero files mean
	// that none were recorded; the rule is not asked about those.
	Files func(snapshot.Files) (snapshot.Files, error)
	// Journal changes a segment of whole entries, and must keep their sequences.
	Journal Filter
	// Native changes a segment of an agent's transcript. Offsets and the size in
	// session.json follow, and a transcript that changed is marked as sealed, since
	// the agent's file no longer continues it.
	Native Filter
	// Session changes the text of session.json.
	Session Filter
	// Message changes a commit message.
	Message func(string) string
}

// Filter returns data with its changes. It may change data in place.
type Filter func(data []byte) ([]byte, error)

// Rewriter applies one set of rules to any number of histories. It belongs to one
// goroutine.
type Rewriter struct {
	store *snapshot.Store
	batch *repo.Batch
	rules Rules

	commits map[repo.ID]repo.ID
	files   map[snapshot.Files]snapshot.Files
	journal *streams
	native  *streams
}

// New returns a rewriter that reads from store and writes to b.
func New(store *snapshot.Store, b *repo.Batch, rules Rules) *Rewriter {
	return &Rewriter{
		store: store, batch: b, rules: rules,
		commits: map[repo.ID]repo.ID{}, files: map[snapshot.Files]snapshot.Files{},
		journal: newStreams(b, rules.Journal, false), native: newStreams(b, rules.Native, true),
	}
}

// Assume says what a commit becomes, so that neither it nor its ancestors are read:
// itself, to spare it, or the result of an earlier run, which a live ref must reach.
func (w *Rewriter) Assume(commit, result repo.ID) { w.commits[commit] = result }

// History rewrites tip and its ancestors, and returns the new tip.
func (w *Rewriter) History(ctx context.Context, tip repo.ID) (repo.ID, error) {
	var pending []repo.ID
	for id := tip; !id.IsZero() && w.commits[id].IsZero(); {
		c, err := w.store.Repo().Commit(id)
		if err != nil {
			return repo.ID{}, err
		}
		if len(c.Parents) > 1 {
			return repo.ID{}, problem.New(repo.ErrDamaged, "commit %s is a merge, which no session holds: run sessgit verify", id.Short())
		}
		pending, id = append(pending, id), repo.ID{}
		if len(c.Parents) == 1 {
			id = c.Parents[0]
		}
	}
	for _, id := range slices.Backward(pending) {
		if err := context.Cause(ctx); err != nil {
			return repo.ID{}, err
		}
		result, err := w.commit(id)
		if err != nil {
			return repo.ID{}, fmt.Errorf("rewrite snapshot %s: %w", id.Short(), err)
		}
		w.commits[id] = result
	}
	return w.commits[tip], nil
}

// commit rewrites a commit whose parent is done.
func (w *Rewriter) commit(id repo.ID) (repo.ID, error) {
	snap, err := w.store.Read(id)
	if err != nil {
		return repo.ID{}, err
	}
	c, err := w.store.Repo().Commit(id)
	if err != nil {
		return repo.ID{}, err
	}
	if c.Tree, err = w.root(snap); err != nil {
		return repo.ID{}, err
	}
	message, parent := c.Message, w.commits[snap.Parent]
	if w.rules.Message != nil {
		c.Message = w.rules.Message(message)
	}
	if c.Tree == snap.Tree && c.Message == message && parent == snap.Parent {
		return id, nil
	}
	if !parent.IsZero() {
		c.Parents = []repo.ID{parent}
	}
	return w.batch.Commit(c)
}

// root rewrites a snapshot's tree, and keeps the entries that it does not know.
func (w *Rewriter) root(snap snapshot.Snapshot) (repo.ID, error) {
	entries, err := w.store.Repo().Tree(snap.Tree)
	if err != nil {
		return repo.ID{}, err
	}
	root := folder{entries: entries}
	files, err := w.workspace(snap.Files)
	if err != nil {
		return repo.ID{}, err
	}
	journal, err := w.journal.stream(root.id(layout.JournalDir))
	if err != nil {
		return repo.ID{}, err
	}
	natives, current, err := w.transcripts(root.id(layout.NativeDir), snap.Session.Native)
	if err != nil {
		return repo.ID{}, err
	}
	session, err := w.session(root.id(layout.SessionFile), snap, files, current)
	if err != nil {
		return repo.ID{}, err
	}
	root.set(layout.WorkspaceDir, repo.ModeTree, files.Tree)
	root.set(layout.ManifestFile, repo.ModeFile, files.Manifest)
	root.set(layout.JournalDir, repo.ModeTree, journal)
	root.set(layout.NativeDir, repo.ModeTree, natives)
	root.set(layout.SessionFile, repo.ModeFile, session)
	return root.write(w.batch, snap.Tree)
}

func (w *Rewriter) workspace(files snapshot.Files) (snapshot.Files, error) {
	if w.rules.Files == nil || files.IsZero() {
		return files, nil
	}
	if result, done := w.files[files]; done {
		return result, nil
	}
	result, err := w.rules.Files(files)
	if err == nil {
		w.files[files] = result
	}
	return result, err
}
