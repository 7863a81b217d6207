package remote

import (
	"errors"
	"maps"
	"slices"

	"github.com/sessgit/sessgit/internal/secrets"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// filesGraft is a workspace on its way into a copy.
type filesGraft struct {
	grafter
	now, before, onto workspace.Files

	edits  map[string]repo.TreeEntry
	masked map[string]bool // for the manifest
}

// files grafts a workspace. It differs from now only in files that hold a secret or a mask.
func (g grafter) files(now, before, onto snapshot.Files) (snapshot.Files, error) {
	if now.IsZero() || now == before && before == onto {
		return now, nil
	}
	if now == before && !onto.IsZero() {
		// A purged file may have changed, though the two look alike.
		m, err := workspace.ReadManifest(g.repo, workspace.Files(now))
		if err != nil || !slices.ContainsFunc(m.Skipped, func(s workspace.Skipped) bool { return s.Reason == workspace.ReasonPurged }) {
			return onto, err
		}
	}
	f := filesGraft{g, workspace.Files(now), workspace.Files(before), workspace.Files(onto), map[string]repo.TreeEntry{}, map[string]bool{}}
	if err := f.carryMasks(); err != nil {
		return now, err
	}
	if err := f.maskChanges(); err != nil {
		return now, err
	}
	files, err := f.write()
	return snapshot.Files(files), err
}

// carryMasks settles each file that is masked on any side. Unchanged, it is as the
// copy has it. Changed, it stays listed while a mask is left in it, so that it still
// overwrites no exact file.
func (f filesGraft) carryMasks() error {
	var listed [3][]string
	for i, files := range []workspace.Files{f.now, f.before, f.onto} {
		m, err := workspace.ReadManifest(f.repo, files)
		if err != nil {
			return err
		}
		listed[i] = m.Masked
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed[:]...)))) {
		now, nowErr := workspace.LookupFile(f.repo, f.now, path)
		before, beforeErr := workspace.LookupFile(f.repo, f.before, path)
		onto, ontoErr := workspace.LookupFile(f.repo, f.onto, path)
		switch err := errors.Join(nowErr, beforeErr, ontoErr); {
		case err != nil:
			return err
		case now.ID.IsZero():
		case now.ID == before.ID && !onto.ID.IsZero():
			f.edits[path], f.masked[path] = repo.TreeEntry{Mode: now.Mode, ID: onto.ID}, slices.Contains(listed[2], path)
		default:
			data, err := f.repo.Blob(now.ID)
			if err != nil {
				return err
			}
			f.masked[path] = secrets.IsMasked(data) || slices.Contains(listed[0], path)
		}
	}
	return nil
}

// maskChanges censors each file that the copy's parent lacks.
func (f filesGraft) maskChanges() error {
	if f.censor == nil {
		return nil
	}
	for change, err := range workspace.Diff(f.repo, f.onto, f.now) {
		if err != nil {
			return err
		}
		if _, settled := f.edits[change.Path]; settled || change.To.ID.IsZero() {
			continue
		}
		id, err := f.censor.blob(f.batch, piece{path: change.Path, id: change.To.ID, file: true})
		if err != nil {
			return err
		}
		if id != change.To.ID {
			f.edits[change.Path], f.masked[change.Path] = repo.TreeEntry{Mode: change.To.Mode, ID: id}, true
		}
	}
	return nil
}

func (f filesGraft) write() (workspace.Files, error) {
	if len(f.masked) == 0 {
		return f.now, nil
	}
	var edits []workspace.Edit
	for path, entry := range f.edits {
		edits = append(edits, workspace.Edit{Path: path, Entry: entry})
	}
	files, err := workspace.Rewrite(f.batch, f.now, edits)
	if err != nil {
		return files, err
	}
	m, err := workspace.ReadManifest(f.repo, files)
	if err != nil {
		return files, err
	}
	m.Masked = slices.DeleteFunc(slices.Sorted(maps.Keys(f.masked)), func(path string) bool { return !f.masked[path] })
	files.Manifest, err = m.Write(f.batch)
	return files, err
}
