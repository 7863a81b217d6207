package history

import (
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/snapshot"
)

// Skipped lists the paths that a snapshot left out, in order. Ignored files are not among them.
func Skipped(s *snapshot.Store, snap snapshot.Snapshot) ([]workspace.Skipped, error) {
	manifest, err := workspace.ReadManifest(s.Repo(), workspace.Files(snap.Files))
	if err != nil {
		return nil, err
	}
	return append([]workspace.Skipped{}, manifest.Skipped...), nil
}

// NewlySkipped lists the paths that to leaves out and from does not.
func NewlySkipped(s *snapshot.Store, from, to snapshot.Snapshot) ([]workspace.Skipped, error) {
	if from.Files.Manifest == to.Files.Manifest {
		return nil, nil
	}
	before, err := Skipped(s, from)
	if err != nil {
		return nil, err
	}
	known := make(map[workspace.Skipped]bool, len(before))
	for _, path := range before {
		known[path] = true
	}
	after, err := Skipped(s, to)
	return slices.DeleteFunc(after, func(path workspace.Skipped) bool { return known[path] }), err
}

// WhySkipped gives the reason why a snapshot left out a path or a folder above it.
// It is empty if the snapshot names none.
func WhySkipped(s *snapshot.Store, snap snapshot.Snapshot, path string) (string, error) {
	skipped, err := Skipped(s, snap)
	for _, left := range skipped {
		if strings.HasPrefix(path+"/", strings.TrimSuffix(left.Path, "/")+"/") {
			return left.Reason, nil
		}
	}
	return "", err
}
