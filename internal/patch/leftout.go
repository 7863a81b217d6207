package patch

import (
	"errors"
	"slices"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

// withoutLeftOut drops the deletions of files that are still there, such as one
// that grew past the size limit or became ignored. A patch would delete them for real.
func withoutLeftOut(r *repo.Repo, to workspace.Files, files []File) ([]File, error) {
	if !slices.ContainsFunc(files, func(f File) bool { return f.Status == Deleted }) {
		return files, nil
	}
	after, err := leftOutOf(r, to)
	if err != nil {
		return nil, err
	}
	there := pathsOf(after)
	return slices.DeleteFunc(files, func(f File) bool { return f.Status == Deleted && there.covers(f.Path) }), nil
}

// unrecordedDeletions lists what from left out, and has been deleted since.
func unrecordedDeletions(r *repo.Repo, from, to workspace.Files, wanted pathSet, o Options) ([]File, error) {
	if o.Lost == nil || from.Manifest == to.Manifest {
		return nil, nil
	}
	before, err := leftOutOf(r, from)
	if err != nil || len(before) == 0 {
		return nil, err
	}
	after, err := leftOutOf(r, to)
	if err != nil {
		return nil, err
	}
	there := pathsOf(after)
	before = slices.DeleteFunc(before, func(s workspace.Skipped) bool {
		return there.covers(s.Path) || len(wanted) > 0 && !wanted.covers(s.Path)
	})
	if len(before) == 0 {
		return nil, nil
	}
	paths, err := o.Lost()
	if err != nil {
		return nil, err
	}
	lost := newPathSet(paths)
	var files []File
	for _, s := range before {
		if !lost.covers(s.Path) {
			continue
		}
		// A path that is recorded by now was replaced, and is listed as added.
		if _, err := workspace.Lookup(r, to, s.Path); errors.Is(err, repo.ErrNotFound) {
			files = append(files, File{Path: s.Path, Status: Deleted, Unrecorded: s.Reason})
		} else if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// leftOutOf lists the paths that a state knows to be on disk, and does not hold.
func leftOutOf(r *repo.Repo, f workspace.Files) ([]workspace.Skipped, error) {
	manifest, err := workspace.ReadManifest(r, f)
	if err != nil {
		return nil, err
	}
	list := manifest.Skipped
	for _, path := range manifest.Ignored {
		list = append(list, workspace.Skipped{Path: path, Reason: workspace.ReasonIgnored})
	}
	return list, nil
}

func pathsOf(list []workspace.Skipped) pathSet {
	set := pathSet{}
	for _, s := range list {
		set.add(s.Path)
	}
	return set
}
