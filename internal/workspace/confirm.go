package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sessgit/sessgit/repo"
)

// Unconfirmed reads and hashes every file that the plan would replace or delete,
// and every file that was asked for by name. It returns those that are not what the
// capture took them for, or of which r has no sound copy. A stamp can miss a write,
// as through a mapping, and no cache may vouch for a byte that is about to go.
//
// Capture again with these paths as [CaptureOptions.Reread], and plan again.
func (p *Plan) Unconfirmed(ctx context.Context, r *repo.Repo) ([]string, error) {
	files := slices.Clone(p.named)
	for _, s := range p.sites {
		for _, e := range s.deletes {
			files = append(files, placedEntry{join(s.path, e.name), e})
		}
		for _, w := range s.writes {
			if w.old != nil {
				files = append(files, placedEntry{join(s.path, w.name), *w.old})
			}
		}
	}
	ids := make([]repo.ID, len(files))
	for i := range files {
		ids[i] = files[i].id
	}
	intact := intactBlobs(r, ids)
	var mu sync.Mutex
	var paths []string
	err := forEach(ctx, files, func(f *placedEntry, _ *struct{}) error {
		// One whose stamp has moved is changing right now, and Apply leaves it alone.
		abs := p.workspace.abs(f.path)
		now, err := lstat(abs)
		unseen := err == nil && now == f.stamp && !hasContent(abs, now, f.id)
		if unseen || !intact[f.id] && r.Check(f.id) != nil {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, f.path)
		}
		return nil
	})
	return paths, err
}

// placedEntry is a captured file or link with its path.
type placedEntry struct {
	path string
	entry
}

// Holds reports whether files has the bytes that a file or link below root has now,
// or lacks a path that the disk lacks. Where it cannot tell, it says no.
func Holds(r *repo.Repo, files Files, root, path string) bool {
	abs := filepath.Join(root, filepath.FromSlash(path))
	now, statErr := lstat(abs)
	e, err := Lookup(r, files, path)
	if err != nil || statErr != nil {
		return errors.Is(err, repo.ErrNotFound) && isGone(statErr)
	}
	return hasContent(abs, now, e.ID)
}
