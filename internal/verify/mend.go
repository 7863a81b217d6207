package verify

import (
	"bytes"
	"context"
	"encoding/json"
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
		if slices.ContainsFunc(badLive, func(p Problem) bool { return p.Session == id }) {
			err = move(r.dir.LiveJournal(id), r.damagedLive(id))
		}
		if err == nil {
			err = r.mendTip(ctx, tip)
		}
		if err == nil {
			err = r.rescueLive(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// damagedLive is where a live journal waits until its entries are stored again.
func (r *repair) damagedLive(id string) string { return r.dir.LiveJournal(id) + ".damaged" }

func move(from, to string) error {
	if err := disk.EnsureDir(filepath.Dir(to)); err != nil {
		return err
	}
	if err := disk.Rename(from, to); err != nil {
		return err
	}
	// The new name must last before the loss of the old one does.
	if err := disk.SyncDir(filepath.Dir(to)); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(from))
}

// rescueLive appends what can be read of a damaged live journal, then sets it aside.
func (r *repair) rescueLive(ctx context.Context, id string) error {
	data, err := os.ReadFile(r.damagedLive(id))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	w, err := r.store.Lock(ctx, id, nil) //nolint:forbidigo // Repair runs inside Maintain.
	if err != nil {
		return err
	}
	defer w.Close()
	kept := 0
	for line := range bytes.Lines(data) {
		if err := addLine(w, line); err == nil {
			kept++
		} else if !errors.Is(err, journal.ErrInvalid) {
			return err
		}
	}
	if err := w.Sync(ctx); err != nil {
		return err
	}
	r.did("set aside the live journal of session %s, and kept %d of its entries", snapshot.ShortID(id), kept)
	return move(r.damagedLive(id), filepath.Join(r.aside, "live", layout.Encode(id)+".jsonl"))
}

// addLine lets an entry whose parent is lost follow the leaf. One that the session
// has already is refused, for its id.
func addLine(w *snapshot.Writer, line []byte) error {
	var e journal.Entry
	if json.Unmarshal(line, &e) != nil || e.ID == "" {
		return journal.ErrInvalid
	}
	e.Sequence = 0
	_, err := w.Add(e)
	if errors.Is(err, journal.ErrNotFound) && e.InTree() {
		e.ParentID, e.Follow = "", true
		_, err = w.Add(e)
	}
	return err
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
	w, err := r.store.Lock(ctx, tip.Session.ID, nil) //nolint:forbidigo // Repair runs inside Maintain.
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
