package merge

import (
	"maps"
	"slices"
)

// mergeFolders keeps the folders that hold a merged file, and the empty ones that
// neither side removed.
func (m *merger) mergeFolders() {
	for file := range m.merged.Files {
		m.keepParents(file)
	}
	for _, dir := range slices.Sorted(maps.Keys(m.merged.Folders)) {
		m.moveAside(dir)
	}
	for dir := range union(m.ours.Folders, m.theirs.Folders) {
		_, inBase := m.base.Folders[dir]
		_, inOurs := m.ours.Folders[dir]
		_, inTheirs := m.theirs.Folders[dir]
		if (!inBase || inOurs && inTheirs) && !m.blocked(dir) {
			m.merged.Folders[dir] = m.folderPerm(dir)
			m.keepParents(dir)
		}
	}
	for leftOut := range m.ours.leftOut {
		if !m.blocked(leftOut) {
			m.keepParents(leftOut)
		}
	}
}

func (m *merger) keepParents(file string) {
	for dir := range parents(file) {
		if _, kept := m.merged.Folders[dir]; kept {
			return
		}
		m.merged.Folders[dir] = m.folderPerm(dir)
	}
}

func (m *merger) folderPerm(dir string) uint32 {
	base, inBase := m.base.Folders[dir]
	ours, inOurs := m.ours.Folders[dir]
	theirs, inTheirs := m.theirs.Folders[dir]
	switch {
	case inBase && inOurs && inTheirs:
		return mergePerm(base, ours, theirs)
	case inOurs:
		return ours
	case inTheirs:
		return theirs
	}
	return base
}

// blocked reports whether a merged file, or one that is not recorded, stands at or
// above a path that holds no file.
func (m *merger) blocked(empty string) bool {
	for dir := range parents(empty) {
		if present(m.merged.Files[dir]) || m.ours.leftOut[dir] != "" {
			return true
		}
	}
	return present(m.merged.Files[empty])
}

// moveAside renames a file that stands where a folder is needed.
func (m *merger) moveAside(dir string) {
	item := m.merged.Files[dir]
	if !present(item) {
		return
	}
	m.conflicts[dir] = ReasonFolder
	delete(m.merged.Files, dir)
	for name := dir + "~"; ; name += "~" {
		if _, isFolder := m.merged.Folders[name]; !isFolder && !present(m.merged.Files[name]) {
			m.merged.Files[name] = item
			return
		}
	}
}
