package merge

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/repo"
)

// maxConflictStatus is the highest exit status with which git merge-file counts conflicts.
const maxConflictStatus = 127

// content reads a blob. An absent one is empty.
func (m *merger) content(blob repo.ID) ([]byte, error) {
	if blob.IsZero() {
		return nil, nil
	}
	return m.repo.Blob(blob)
}

// mergeLines returns the merged blob, and notes a conflict with the given reason.
func (m *merger) mergeLines(file, reason string, ours, base, theirs repo.ID) (_ repo.ID, err error) {
	versions := make([][]byte, 3)
	for i, blob := range []repo.ID{ours, base, theirs} {
		if versions[i], err = m.content(blob); err != nil {
			return ours, fmt.Errorf("cannot merge %q: %w", file, err)
		}
	}
	if slices.ContainsFunc(versions, patch.IsBinary) {
		m.conflict(file, ReasonBinary)
		return ours, nil
	}
	merged, clean, err := m.gitMergeFile(versions)
	if err != nil {
		return ours, cmp.Or(m.ctx.Err(), fmt.Errorf("cannot merge the lines of %q: %w: check that git is installed", file, err))
	}
	if !clean {
		m.conflict(file, reason)
	}
	return m.batch.Blob(merged)
}

// gitMergeFile takes ours, the base and theirs, in that order.
func (m *merger) gitMergeFile(versions [][]byte) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "sessgit-merge-")
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = disk.RemoveAll(dir) }() // It holds only copies.
	args := []string{"-c", "merge.conflictStyle=merge", "merge-file", "--stdout", "-L", "workspace", "-L", "base", "-L", m.label}
	for i, content := range versions {
		name := filepath.Join(dir, strconv.Itoa(i))
		if err := disk.WriteCache(name, content); err != nil {
			return nil, false, err
		}
		args = append(args, name)
	}
	var complaint bytes.Buffer
	cmd := m.repo.Git(m.ctx, args...) //nolint:forbidigo // merge-file reads only the copies that it is given.
	cmd.Stderr = &complaint
	merged, err = cmd.Output()
	if status := cmd.ProcessState.ExitCode(); status > 0 && status <= maxConflictStatus && len(merged) > 0 {
		return merged, false, nil
	}
	if err != nil && complaint.Len() > 0 {
		err = fmt.Errorf("%w (%s)", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return merged, true, err
}
