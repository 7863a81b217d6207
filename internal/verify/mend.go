package verify

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// mendSessions lets each session go on from a tip and a live journal that are whole.
func (r *repair) mendSessions(ctx context.Context) error {
	ids, err := r.store.Sessions()
	if err != nil {
		return err
	}
	badLive := r.problemsOf(LiveJournal)
	for _, id := range ids {
		tip, err := r.store.Tip(id)
		if err != nil {
			continue // Nothing of it can be read, and the report says so.
		}
		var rescued []journal.Entry
		liveDamaged := slices.ContainsFunc(badLive, func(p Problem) bool { return p.Session == id })
		if liveDamaged {
			rescued, err = r.setLiveAside(tip)
		}
		if err == nil {
			err = r.mendTip(ctx, tip)
		}
		if err == nil && liveDamaged {
			err = r.replay(ctx, id, rescued)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setLiveAside moves a live journal away, and returns the entries in it that can be
// read and that no commit holds.
func (r *repair) setLiveAside(tip snapshot.Snapshot) (rescued []journal.Entry, err error) {
	path := r.dir.LiveJournal(tip.Session.ID)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		for e, err := range journal.Read(bytes.NewReader(line)) {
			if err == nil && e.Sequence > tip.Session.Sequence {
				rescued = append(rescued, e)
			}
		}
	}
	if err := r.keep("live/"+layout.Encode(tip.Session.ID)+".jsonl", data); err != nil {
		return nil, err
	}
	return rescued, errors.Join(disk.Remove(path), disk.SyncDir(filepath.Dir(path)))
}

// replay appends rescued entries. One whose parent is lost follows the leaf.
func (r *repair) replay(ctx context.Context, id string, rescued []journal.Entry) error {
	w, err := r.store.Lock(ctx, id, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	kept := 0
	for _, e := range rescued {
		e.Sequence = 0
		_, err := w.Add(e)
		if errors.Is(err, journal.ErrNotFound) && e.InTree() {
			e.ParentID, e.Follow = "", true
			_, err = w.Add(e)
		}
		if err == nil {
			kept++
		} else if !errors.Is(err, journal.ErrInvalid) {
			return err
		}
	}
	r.did("set aside the live journal of session %s, and kept %d of its entries", snapshot.ShortID(id), kept)
	return w.Sync(ctx)
}

// mendTip adds a snapshot without what the tip has lost, as each snapshot builds on
// the objects of the one before.
func (r *repair) mendTip(ctx context.Context, tip snapshot.Snapshot) error {
	if _, err := r.History(ctx, tip.Session.ID, tip.Commit); err != nil {
		return err
	}
	if at := r.commits[tip.Commit]; at.lastBad != at {
		return nil
	}
	w, err := r.store.Lock(ctx, tip.Session.ID, nil)
	if err != nil {
		return err
	}
	defer w.Close()
	files, err := r.wholePart(ctx, w.Batch(), w.Branch().Tip.Files)
	if err != nil {
		return err
	}
	if err := w.Mend(); err != nil {
		return err
	}
	snap, err := w.Stage(snapshot.Facts{Kind: snapshot.Meta, Description: "Go on without what was lost"}, files)
	if err != nil {
		return err
	}
	r.did("added snapshot %s to session %s, without what is lost", snap.Commit.Short(), snapshot.ShortID(tip.Session.ID))
	return w.Publish(ctx)
}

// wholePart returns files less what is lost. The manifest names the paths left
// out, so that restoring the result spares them.
func (r *repair) wholePart(ctx context.Context, b *repo.Batch, files snapshot.Files) (snapshot.Files, error) {
	if files.IsZero() {
		return files, nil
	}
	manifest, err := workspace.ReadManifest(r.repo, workspace.Files(files))
	if err != nil {
		manifest = new(workspace.Manifest)
	}
	p := pruner{Checker: r.Checker, batch: b}
	if files.Tree, err = p.prune(ctx, files.Tree, "", 0); err != nil {
		return snapshot.Files{}, err
	}
	manifest.Skipped = append(manifest.Skipped, p.lost...)
	files.Manifest, err = manifest.Write(b)
	return files, err
}

// pruner copies a tree without its damaged parts.
type pruner struct {
	*Checker
	batch *repo.Batch
	lost  []workspace.Skipped
}

func (p *pruner) prune(ctx context.Context, tree repo.ID, dir string, depth int) (repo.ID, error) {
	entries, err := p.repo.Tree(tree)
	if err != nil && stopsCheck(err) {
		return repo.ID{}, err
	}
	var kept []repo.TreeEntry
	for _, e := range entries {
		if !fit(e) {
			continue
		}
		whole := p.whole(ctx, referenceTo(e), dir+e.Name, depth)
		if !whole && e.Mode == repo.ModeTree && depth < maxDepth {
			if e.ID, err = p.prune(ctx, e.ID, dir+e.Name+"/", depth+1); err != nil {
				return repo.ID{}, err
			}
			whole = e.ID != repo.EmptyTree()
		}
		if whole {
			kept = append(kept, e)
		} else {
			p.lost = append(p.lost, workspace.Skipped{Path: dir + e.Name, Reason: "lost to damage in the store"})
		}
	}
	if p.failure != nil {
		return repo.ID{}, p.failure
	}
	return p.batch.Tree(kept)
}
