package verify

import (
	"context"
	"os"
	"slices"

	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/settings"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

// healObjects stores again each lost file, folder or manifest that one of the
// store's workspaces still has.
func (r *repair) healObjects(ctx context.Context) error {
	lost := r.problemsOf(Object)
	places, err := project.Workspaces(r.dir)
	if err != nil {
		return err
	}
	for _, place := range places {
		lost = slices.DeleteFunc(lost, func(p Problem) bool { return r.repo.Check(p.Object) == nil })
		if len(lost) == 0 {
			break
		}
		if err := r.healFrom(ctx, place.Root, lost); err != nil {
			return err
		}
	}
	return nil
}

// healFrom captures a workspace afresh, into a pack that is then dropped.
func (r *repair) healFrom(ctx context.Context, root string, lost []Problem) error {
	config, err := settings.Load(r.repo, os.Getenv)
	if err != nil {
		return err
	}
	files := workspace.Workspace{Root: root, Exclude: project.Excluded(string(r.dir)), Progress: r.Progress}
	if files.Limits, err = config.Limits(); err != nil {
		return err
	}
	h := healer{store: r.repo, fresh: r.repo.NewBatch(), healed: r.repo.NewBatch()}
	defer h.fresh.Discard()
	defer h.healed.Discard()
	if _, err := files.Capture(ctx, h.fresh, workspace.CaptureOptions{Full: true}); err != nil {
		if _, statErr := os.Stat(root); statErr == nil {
			r.did("could not read %s: %v", root, err)
		}
		return context.Cause(ctx)
	}
	for _, p := range lost {
		if !h.fresh.Has(p.Object) {
			continue
		}
		if err := h.copy(p.Object); err != nil {
			return err
		}
		r.did("healed %s from %s", p.Path, root)
	}
	return h.healed.Publish(ctx)
}

// healer copies objects out of a fresh capture.
type healer struct {
	store         *repo.Repo
	fresh, healed *repo.Batch
}

// copy also copies what is lost below a tree, which a check could not see.
func (h healer) copy(id repo.ID) error {
	if h.healed.Has(id) {
		return nil
	}
	entries, err := h.fresh.Repo().Tree(id)
	if err != nil {
		return h.copyBlob(id)
	}
	for _, e := range entries {
		if e.Mode == repo.ModeTree || h.store.Check(e.ID) != nil {
			if err := h.copy(e.ID); err != nil {
				return err
			}
		}
	}
	_, err = h.healed.Tree(entries)
	return err
}

func (h healer) copyBlob(id repo.ID) error {
	blob, size, err := h.fresh.Repo().OpenBlob(id)
	if err != nil {
		return err
	}
	defer blob.Close()
	_, err = h.healed.Stream(blob, size)
	return err
}
