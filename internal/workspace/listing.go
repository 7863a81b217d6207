package workspace

import (
	"io/fs"
	"os"
	"slices"
)

const cacheTagName = "CACHEDIR.TAG"

// list reads a folder's names and returns the entries for those that are not
// ignored, carrying over what old knows of them, and the rules in force.
func (s *scanner) list(f *folder, old []entry) ([]entry, *rules, error) {
	names, err := os.ReadDir(s.abs(f.path))
	if err != nil {
		return nil, nil, err
	}
	f.marks, f.tracked = marksOf(names), 0
	if !f.settled(s.start) {
		f.marks |= listedEarly
	}
	r := s.enter(f)
	if f.reason != included {
		return nil, r, nil
	}
	entries := make([]entry, 0, len(names))
	for _, d := range names {
		if isTemporary(d.Name()) {
			f.marks |= hasLeftovers
		} else if why := s.judge(f, r, d.Name(), d.IsDir()); why == ignored {
			f.marks |= hasUnlisted
		} else {
			entries = append(entries, carryOver(findEntry(old, d.Name()), d, why))
		}
	}
	return entries, r, nil
}

func marksOf(names []fs.DirEntry) (m marks) {
	for _, d := range names {
		switch name := d.Name(); {
		case name == gitignoreName:
			m |= hasGitignore
		case name == sessgitignoreName:
			m |= hasSessgitignore
		case name == cacheTagName:
			m |= hasCacheTag
		case name == gitName && !d.IsDir():
			m |= hasGit
		case name == sessgitName && d.IsDir():
			m |= hasSessgit
		}
	}
	return m
}

// carryOver makes the entry for a listed name. A subfolder is unsure if it is new
// to its parent: a record under its path is then left over from another time.
func carryOver(old *entry, d fs.DirEntry, why reason) entry {
	e := entry{name: d.Name(), reason: why}
	known := old != nil && !old.reason.byPath() && old.mode.isFolder() == d.IsDir()
	switch {
	case d.IsDir():
		e.mode, e.unsure = typeFolder, !known
	case known && why == included:
		return *old
	}
	return e
}

// enter reads the folder's ignore files, decides whether the folder is left out
// for what it holds, and returns the rules in force in it.
func (s *scanner) enter(f *folder) *rules {
	f.reason, f.rules = included, f.inherits.digest
	if f.marks&(hasGitignore|hasSessgitignore|hasCacheTag|hasGit|hasSessgit) == 0 {
		return f.inherits
	}
	r := *f.inherits
	if f.marks&hasGitignore != 0 {
		r.add(&r.git, f.path, readSmall(s.abs(join(f.path, gitignoreName)), openFlags))
	}
	if f.marks&hasSessgitignore != 0 {
		r.add(&r.own, f.path, readSmall(s.abs(join(f.path, sessgitignoreName)), os.O_RDONLY))
	}
	if f.parent != nil {
		f.reason = s.reasonByContent(f, &r)
	}
	f.rules = r.digest
	return &r
}

func (s *scanner) reasonByContent(f *folder, r *rules) reason {
	switch {
	case f.marks&hasGit != 0 && isLinkedWorktree(s.abs(f.path)):
		return skipWorktree
	case f.marks&hasSessgit != 0:
		return skipWorkspace
	case f.marks&hasCacheTag == 0 || r.outside != included || f.inherits.own.judge(r.key(f.path), true) == includes:
		return included
	}
	r.leaveOut(skipCache, false)
	if f.inherits.own.reaches(r.key(f.path)) || s.isTracked(f, r, f.path, true) {
		return included
	}
	return skipCache
}

func isLinkedWorktree(dir string) bool {
	gitDir, commonDir := GitDirs(dir)
	return gitDir != commonDir
}

// judge says why a name in f is left out. A folder that is left out counts as
// included if the scan has to look inside it.
func (s *scanner) judge(f *folder, r *rules, name string, isDir bool) reason {
	path := join(f.path, name)
	if isReserved(name) || slices.Contains(s.exclude, path) || aliasesReserved(s.abs(f.path), name) {
		return ignored
	}
	why, firm := r.judge(path, isDir)
	if why != included {
		wanted := isDir && r.own.reaches(r.key(path)) || !firm && s.isTracked(f, r, path, isDir)
		if !wanted {
			return why
		}
	}
	if isDir && f.depth >= maxDepth || len(s.Root)+len(path) >= maxPath {
		return skipTooDeep
	}
	return included
}

// isTracked asks the user's git, and notes that f now depends on the answer.
func (s *scanner) isTracked(f *folder, r *rules, path string, isDir bool) bool {
	f.tracked = s.tracked.digest()
	return s.tracked.has(r.key(path), isDir)
}
