package gc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/rewrite"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Purge is a plan to remove files or folders from all of a store's history.
type Purge struct {
	Holdings
	// Quotes are the conversations in which lines of the files appear. They stay.
	Quotes []Quote

	store    *snapshot.Store
	paths    []string
	segments map[repo.ID]bool
}

// PlanPurge finds what the store holds of paths, which are slash-separated and
// start at the workspace's root.
func PlanPurge(ctx context.Context, store *snapshot.Store, paths []string) (*Purge, error) {
	p := &Purge{store: store, paths: slices.Compact(slices.Sorted(slices.Values(paths)))}
	refs, err := p.survey(ctx)
	if err != nil || len(p.blobs) == 0 {
		return p, err
	}
	q, err := newQuoteFinder(store, p.blobs)
	if err != nil {
		return nil, err
	}
	p.Quotes, err = q.search(ctx, refs)
	p.segments = q.segments
	return p, err
}

func (p *Purge) survey(ctx context.Context) ([]ref, error) {
	refs, err := snapshotRefs(p.store)
	if err == nil {
		p.Holdings, err = findHoldings(ctx, p.store, refs, p.paths)
	}
	return refs, err
}

// Apply carries the plan out, on what the store holds by then, and checks that the
// content is gone.
func (p *Purge) Apply(ctx context.Context, path writepath.Path) error {
	err := alone(ctx, p.store, path, func() error {
		refs, err := p.survey(ctx)
		if err != nil || len(p.Known) == 0 {
			return err
		}
		if err := p.rewriteRefs(ctx, refs); err != nil {
			return err
		}
		if err := p.forgetSteps(); err != nil {
			return err
		}
		return p.updateLogs(ctx)
	})
	if err != nil {
		return err
	}
	return p.checkGone()
}

func (p *Purge) rewriteRefs(ctx context.Context, refs []ref) error {
	b := p.store.Repo().NewBatch()
	defer b.Discard()
	w := rewrite.New(p.store, b, rewrite.Rules{Files: func(files snapshot.Files) (snapshot.Files, error) {
		purged, err := without(b, workspace.Files(files), p.Known)
		return snapshot.Files(purged), err
	}})
	return moveRefs(ctx, b, refs, "purge", func(r ref) (repo.ID, error) {
		if r.mirrors() {
			return repo.ID{}, nil
		}
		return w.History(ctx, r.tip.Commit)
	})
}

// without removes paths from files. It lists them as left out even where they were
// absent, so that no restore takes the workspace's only copy for a new file.
func without(b *repo.Batch, files workspace.Files, paths []string) (workspace.Files, error) {
	var edits []workspace.Edit
	for _, path := range paths {
		if entry, err := lookup(b.Repo(), files, path); err != nil {
			return files, err
		} else if !entry.ID.IsZero() {
			edits = append(edits, workspace.Edit{Path: path})
		}
	}
	files, err := workspace.Rewrite(b, files, edits)
	if err != nil {
		return files, err
	}
	m, err := workspace.ReadManifest(b.Repo(), files)
	if err != nil {
		return files, err
	}
	m.Skipped = slices.DeleteFunc(m.Skipped, func(s workspace.Skipped) bool { return slices.Contains(paths, s.Path) })
	for _, path := range paths {
		m.Skipped = append(m.Skipped, workspace.Skipped{Path: path, Reason: workspace.ReasonPurged})
	}
	files.Manifest, err = m.Write(b)
	return files, err
}

func (p *Purge) forgetSteps() error {
	ids, err := p.store.Sessions()
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := project.ForgetSteps(dirOf(p.store), id, p.Known); err != nil {
			return err
		}
	}
	return nil
}

// updateLogs keeps true the record by which a restore tells whose work it would undo.
func (p *Purge) updateLogs(ctx context.Context) error {
	refs, err := snapshotRefs(p.store)
	if err != nil {
		return err
	}
	trees := map[string]repo.ID{}
	for snap, err := range eachSnapshot(ctx, p.store, refs) {
		if err != nil {
			return err
		}
		trees[snap.ID] = snap.Files.Tree
	}
	places, err := project.Workspaces(dirOf(p.store))
	if err != nil {
		return err
	}
	for _, place := range places {
		if err := place.Retree(trees); err != nil {
			return err
		}
	}
	return nil
}

// checkGone looks through a new handle, as an old one may still have deleted packs open.
func (p *Purge) checkGone() error {
	r, err := repo.Open(p.store.Repo().Dir())
	if err != nil {
		return err
	}
	defer r.Close()
	var left []string
	for id := range p.blobs {
		if !p.copied[id] && !p.segments[id] && r.Has(id) {
			left = append(left, id.String())
		}
	}
	if len(left) == 0 {
		return p.checkNothingSetAside()
	}
	return fmt.Errorf("the store still holds %s, as object %s: a turn has recorded it again, or an annotated tag, branch, worktree or .keep file made with git keeps it: remove that, and purge again",
		strings.Join(p.Known, ", "), slices.Min(left))
}

// checkNothingSetAside speaks of the damaged packs that a repair kept, which cannot be searched.
func (p *Purge) checkNothingSetAside() error {
	aside := dirOf(p.store).SetAside()
	kept, err := os.ReadDir(aside)
	if len(p.Known) == 0 || disk.IsMissing(err) || err == nil && len(kept) == 0 {
		return nil
	}
	return fmt.Errorf("history no longer holds %s, but the damaged files that a repair set aside may: delete %s", strings.Join(p.Known, ", "), aside)
}
