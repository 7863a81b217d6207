package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/usergit"
	"github.com/sessgit/sessgit/repo"
)

// maxName is the longest name that file systems take: 255 characters, which on
// macOS may have three bytes each.
const maxName = 3 * 255

// weighAfter is how many entries a plan reads before it weighs the whole target.
const weighAfter = 20_000

// wanted is a file, link or folder of the state to restore. A folder's id is its
// tree, or zero if it holds no file.
type wanted struct {
	name string
	mode mode
	id   repo.ID
}

// target reads the state to restore, and takes nothing in it on trust.
type target struct {
	repo       *repo.Repo
	manifest   *Manifest
	manifestID repo.ID
	folders    map[string][]string // by parent: the folders on the way to an empty one
	skipped    map[string]string   // reasons by path
	masked     map[string]bool
	root       repo.ID
	limit      int // on files, and on folders

	files, dirs int // listed so far
	read        int // entries of stored trees among them
}

func newTarget(r *repo.Repo, f Files, limit int) (*target, error) {
	m, err := ReadManifest(r, f)
	if err != nil {
		return nil, err
	}
	t := &target{repo: r, manifest: m, manifestID: f.Manifest, root: f.Tree, limit: limit}
	t.folders, t.skipped, t.masked = map[string][]string{}, map[string]string{}, map[string]bool{}
	seen := map[string]bool{}
	for _, path := range m.emptyFolders {
		if strings.Count(path, "/") >= maxDepth {
			return nil, unsafePath(path, "is nested too deeply")
		}
		for path != "" && !seen[path] {
			dir, name := split(path)
			seen[path], t.folders[dir] = true, append(t.folders[dir], name)
			path = dir
		}
	}
	for _, s := range m.Skipped {
		t.skipped[s.Path] = s.Reason
	}
	for _, path := range m.Masked {
		t.masked[path] = true
	}
	return t, nil
}

// list returns what belongs in a folder, by name. If the capture has the same tree
// there, its entries are used and nothing is read.
func (t *target) list(dir string, tree repo.ID, have *folder, entries []entry) ([]wanted, error) {
	var list []wanted
	if have != nil && have.tree == tree {
		list = t.listCaptured(have, entries)
	} else if stored, err := t.repo.Tree(tree); err != nil {
		return nil, fmt.Errorf("cannot restore %q: %w", dir+"/", err)
	} else if list, err = t.listStored(dir, stored); err != nil {
		return nil, err
	}
	for _, name := range t.folders[dir] {
		list = append(list, wanted{name: name, mode: t.manifest.modeOf(dir, name, repo.ModeTree)})
	}
	slices.SortStableFunc(list, func(a, b wanted) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(list); i++ {
		if a, b := list[i-1], list[i]; a.name == b.name && (!a.mode.isFolder() || !b.id.IsZero()) {
			return nil, unsafePath(join(dir, a.name), "is listed twice")
		}
	}
	return slices.CompactFunc(list, func(a, b wanted) bool { return a.name == b.name }), nil
}

func (t *target) listCaptured(have *folder, entries []entry) []wanted {
	list := make([]wanted, 0, len(entries))
	for i := range entries {
		if e := &entries[i]; e.isStored() {
			list = append(list, wanted{e.name, t.manifest.modeOf(have.path, e.name, e.mode.git()), e.id})
		} else if child := have.child(e.name); child != nil && !child.tree.IsZero() {
			list = append(list, wanted{e.name, t.manifest.modeOf(have.path, e.name, repo.ModeTree), child.tree})
		}
	}
	return list
}

func (t *target) listStored(dir string, stored []repo.TreeEntry) ([]wanted, error) {
	before := t.read
	if t.read += len(stored); before < weighAfter && t.read >= weighAfter && t.weigh(t.root, 0, map[repo.ID]int{}) > 2*t.limit {
		return nil, t.tooLarge()
	}
	list := make([]wanted, 0, len(stored))
	for _, e := range stored {
		name := realName(e.Name)
		switch {
		case !safeName(name) || !repo.ValidName(e.Name, repo.ModeFile):
			return nil, unsafePath(join(dir, name), "leads out of the workspace, or into .git or .sessgit")
		case len(name) > maxName:
			return nil, unsafePath(join(dir, name), "has too long a name")
		case e.ID.IsZero() || !slices.Contains([]repo.Mode{repo.ModeFile, repo.ModeExecutable, repo.ModeSymlink, repo.ModeTree}, e.Mode):
			return nil, unsafePath(join(dir, name), "is not a file, link or folder")
		}
		list = append(list, wanted{name, t.manifest.modeOf(dir, name, e.Mode), e.ID})
	}
	return list, nil
}

// count holds against the limit those of a folder's names that matter.
func (t *target) count(list []wanted, matters func(name string) bool) error {
	for _, w := range list {
		switch {
		case !matters(w.name):
		case w.mode.isFolder():
			t.dirs++
		default:
			t.files++
		}
	}
	if max(t.files, t.dirs) > t.limit {
		return t.tooLarge()
	}
	return nil
}

// weigh counts the paths in a tree, reading each distinct tree once: a few small
// trees that name each other many times can stand for more than any disk holds.
// What it cannot read it leaves for the walk to report.
func (t *target) weigh(tree repo.ID, depth int, known map[repo.ID]int) int {
	weight, ok := known[tree]
	if ok || depth > maxDepth {
		return weight
	}
	entries, _ := t.repo.Tree(tree)
	for _, e := range entries {
		weight++
		if e.Mode == repo.ModeTree && weight <= 2*t.limit {
			weight += t.weigh(e.ID, depth+1, known)
		}
	}
	known[tree] = weight
	return weight
}

func (t *target) tooLarge() error {
	return fmt.Errorf("the snapshot is %w: it holds more than %d files or folders: raise the limit if you trust it", ErrTooLarge, t.limit)
}

func findWanted(list []wanted, name string) *wanted {
	i, ok := slices.BinarySearchFunc(list, name, func(w wanted, name string) int { return strings.Compare(w.name, name) })
	if !ok {
		return nil
	}
	return &list[i]
}

// addIgnoreFiles adds the target's own ignore files in dir to r.
func (t *target) addIgnoreFiles(r *rules, dir string, list []wanted) error {
	for name, stack := range map[string]**layer{gitignoreName: &r.git, sessgitignoreName: &r.own} {
		w := findWanted(list, name)
		if w == nil || !w.mode.isFile() {
			continue
		}
		content, err := readBlob(t.repo, w.id, usergit.MaxSmallFile)
		if err != nil {
			return fmt.Errorf("cannot read %q in the snapshot: %w", join(dir, name), err)
		}
		r.add(stack, dir, content)
	}
	return nil
}
