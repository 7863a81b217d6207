package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"

	"github.com/sessgit/sessgit/repo"
)

// maxDepth is above the deepest tree that a capture makes.
const maxDepth = 1000

// reference is an object, and whether the entry that names it calls it a tree.
type reference struct {
	id   repo.ID
	tree bool
}

func referenceTo(e repo.TreeEntry) reference { return reference{e.ID, e.Mode == repo.ModeTree} }

// whole reports whether an object and all below it match their ids. Each object is
// read once, however many trees name it.
func (c *Checker) whole(ctx context.Context, ref reference, at string, depth int) bool {
	verdict, known := c.objects[ref]
	if known || ref.id.IsZero() {
		return verdict || !known
	}
	if c.failure = cmp.Or(c.failure, context.Cause(ctx)); c.failure != nil {
		return false
	}
	if ref.tree {
		verdict = c.wholeTree(ctx, ref.id, at, depth)
	} else {
		verdict = c.passes(Problem{Kind: Object, Path: at, Object: ref.id}, c.readBlob(ref.id))
	}
	c.objects[ref] = verdict
	if c.Progress != nil {
		c.Progress("verifying", int64(len(c.objects)), 0)
	}
	return verdict
}

func (c *Checker) readBlob(id repo.ID) error {
	blob, _, err := c.repo.OpenBlob(id)
	if err != nil {
		return err
	}
	defer blob.Close()
	_, err = io.Copy(io.Discard, blob)
	return err
}

func (c *Checker) wholeTree(ctx context.Context, id repo.ID, at string, depth int) bool {
	entries, err := c.repo.Tree(id)
	if depth > maxDepth {
		entries, err = nil, fmt.Errorf("tree %s is nested more than %d deep", id, maxDepth)
	}
	self := Problem{Kind: Object, Path: at, Object: id}
	whole := c.passes(self, err)
	for _, e := range entries {
		if !fit(e) {
			whole = c.passes(self, fmt.Errorf("tree %s holds %.200q, which no snapshot may", id, e.Name))
		} else if !c.whole(ctx, referenceTo(e), path.Join(at, e.Name), depth+1) {
			whole = false
		}
	}
	return whole
}

func fit(e repo.TreeEntry) bool { return e.Mode != repo.ModeGitlink && repo.ValidName(e.Name, e.Mode) }
