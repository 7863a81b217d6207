package repo

import (
	"errors"
	"fmt"
	"iter"
)

const (
	// maxTreeDepth is as deep as git itself goes.
	maxTreeDepth = 2048
	// maxPathLength is well past what any file system takes.
	maxPathLength = 32 << 10
)

// Change is a path that differs between two trees. A zero entry means that the
// path is absent on that side. Neither entry is a tree.
type Change struct {
	Path     string
	From, To TreeEntry
}

// Diff yields the files that differ between two trees, in git's order, without
// reading subtrees that are equal. With a zero from, it lists to. An error ends
// the sequence.
func (r *Repo) Diff(from, to ID) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		d := differ{repo: r, yield: yield, barren: map[[2]ID]bool{}}
		if err := d.walk("", from, to, 0); err != nil && !errors.Is(err, errStopped) {
			yield(Change{}, err)
		}
	}
}

var errStopped = errors.New("the caller stopped the walk")

type differ struct {
	repo    *Repo
	yield   func(Change, error) bool
	yielded int
	// barren holds pairs of trees that gave no change. A few nested trees with no
	// files could otherwise take exponential time, and never let the caller stop.
	barren map[[2]ID]bool
}

func (d *differ) walk(prefix string, from, to ID, depth int) error {
	if from == to || d.barren[[2]ID{from, to}] {
		return nil
	}
	if depth > maxTreeDepth || len(prefix) > maxPathLength {
		return damaged(fmt.Sprintf("the tree at %.60q", prefix), errors.New("nested too deeply"))
	}
	old, err := d.repo.Tree(from)
	if err != nil {
		return err
	}
	current, err := d.repo.Tree(to)
	if err != nil {
		return err
	}
	before := d.yielded
	for a, b := range pairEntries(old, current) {
		if err := d.visit(prefix, a, b, depth); err != nil {
			return err
		}
	}
	if d.yielded == before {
		d.barren[[2]ID{from, to}] = true
	}
	return nil
}

func (d *differ) visit(prefix string, from, to TreeEntry, depth int) error {
	if from == to {
		return nil
	}
	path := prefix + max(from.Name, to.Name) // The names are equal, or one is empty.
	if from.Mode == ModeTree || to.Mode == ModeTree {
		return d.walk(path+"/", from.ID, to.ID, depth+1)
	}
	d.yielded++
	if !d.yield(Change{Path: path, From: from, To: to}, nil) {
		return errStopped
	}
	return nil
}

// pairEntries merges two sorted lists. An entry with no partner is paired with
// the zero entry; a tree is never the partner of a file.
func pairEntries(a, b []TreeEntry) iter.Seq2[TreeEntry, TreeEntry] {
	return func(yield func(TreeEntry, TreeEntry) bool) {
		for len(a) > 0 || len(b) > 0 {
			order := len(b) - len(a)
			if len(a) > 0 && len(b) > 0 {
				order = compareEntries(a[0], b[0])
			}
			var left, right TreeEntry
			if order <= 0 {
				left, a = a[0], a[1:]
			}
			if order >= 0 {
				right, b = b[0], b[1:]
			}
			if !yield(left, right) {
				return
			}
		}
	}
}
