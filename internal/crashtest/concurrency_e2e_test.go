//go:build unix && e2e

package crashtest

import "testing"

func TestE2ESixteenProcessesBesideGitGC(t *testing.T) {
	w := newWorld(t)
	w.recordSideBySide(w.worktrees(16), 25)
}
