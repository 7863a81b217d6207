package usergit

import (
	"context"
	"path/filepath"
)

// Stashed reports whether the latest stash took a file along as untracked. Where git
// cannot tell, there is no stash to pop either.
func (c Checkout) Stashed(ctx context.Context, path string) bool {
	rel, err := filepath.Rel(c.Top, path)
	if err != nil || !c.Exists() {
		return false
	}
	_, err = c.git(ctx, "cat-file", "-e", "refs/stash^3:"+filepath.ToSlash(rel))
	return err == nil
}
