package merge

import (
	"github.com/sessgit/sessgit/internal/workspace"
)

func present(item workspace.Item) bool { return !item.Blob.IsZero() }

// alike reports whether git would see no difference.
func alike(a, b workspace.Item) bool {
	return a.Blob == b.Blob && a.Link == b.Link && a.Executable() == b.Executable()
}

// mergePerm takes each bit from the side that changed it.
func mergePerm(base, ours, theirs uint32) uint32 { return base ^ ((base ^ ours) | (base ^ theirs)) }

// mergeFile returns what belongs at one path, and notes any conflict.
func (m *merger) mergeFile(file string) (workspace.Item, error) {
	base, ours, theirs := m.base.Files[file], m.ours.Files[file], m.theirs.Files[file]
	switch {
	case theirs == base || theirs == ours:
		return ours, nil
	case m.ours.hides(file):
		m.conflict(file, ReasonUnrecorded)
		return ours, nil
	case present(ours) && present(theirs) && !ours.Link && !theirs.Link:
		return m.mergePlain(file, base, ours, theirs)
	case alike(ours, base):
		return theirs, nil
	case alike(theirs, base):
		return ours, nil
	case !present(ours):
		m.conflict(file, ReasonDeleted)
		return theirs, nil
	case !present(theirs):
		m.conflict(file, ReasonDeleted)
	case ours.Link != theirs.Link:
		m.conflict(file, ReasonType)
	default:
		m.conflict(file, ReasonLink)
	}
	return ours, nil
}

// mergePlain merges two plain files: their modes and their content, each by itself.
func (m *merger) mergePlain(file string, base, ours, theirs workspace.Item) (_ workspace.Item, err error) {
	merged, reason := ours, ReasonLines
	if present(base) && !base.Link {
		merged.Perm = mergePerm(base.Perm, ours.Perm, theirs.Perm)
	} else {
		base, reason = workspace.Item{}, ReasonAdded
		if ours.Executable() != theirs.Executable() {
			m.conflict(file, reason)
		}
	}
	switch {
	case ours.Blob == base.Blob:
		merged.Blob = theirs.Blob
	case theirs.Blob != base.Blob && theirs.Blob != ours.Blob:
		merged.Blob, err = m.mergeLines(file, reason, ours.Blob, base.Blob, theirs.Blob)
	}
	return merged, err
}
