package testutil

import (
	"os"
	"path/filepath"
	"strings"
)

// Git runs stock git in dir, fails the test unless it succeeds, and returns its
// trimmed standard output.
func (h *Home) Git(dir string, args ...string) string {
	h.t.Helper()
	return h.MustRun(h.Command(dir, "git", args...))
}

// Fsck fails the test if git fsck --strict has an error or a warning about the
// bare repository at store. Dangling objects are allowed.
func (h *Home) Fsck(store string) {
	h.t.Helper()
	r := h.Run(h.Command("", "git", "--git-dir", store, "fsck", "--strict", "--full", "--no-dangling"))
	clean := r.Code == 0
	for line := range strings.Lines(r.Stdout + r.Stderr) {
		clean = clean && strings.HasPrefix(line, "notice:")
	}
	if !clean {
		h.t.Fatalf("git fsck --strict in %s: exit status %d\n%s%s", store, r.Code, r.Stdout, r.Stderr)
	}
}

// GitTree returns the id of the tree that git add -A makes of dir in a new
// repository: .gitignore files count, the folder's own .git does not, and bytes
// are taken unconverted. It leaves no trace in dir.
func (h *Home) GitTree(dir string) string {
	h.t.Helper()
	scratch, err := os.MkdirTemp(h.Temp, "oracle")
	must(h.t, err)
	defer func() { must(h.t, os.RemoveAll(scratch)) }()
	h.Git(scratch, "init", "--quiet", "--bare", "--template=")
	WriteFiles(h.t, filepath.Join(scratch, "info"), map[string]string{
		"attributes": "* -text -filter -ident -working-tree-encoding\n",
		"exclude":    "/.sessgit/\n",
	})
	h.Git(dir, "--git-dir", scratch, "--work-tree", ".", "add", "--all")
	return h.Git(scratch, "write-tree")
}

// BrokenGitSays is the complaint of [Home.BrokenGit].
const BrokenGitSays = "no developer tools were found"

// BrokenGit returns a folder for the PATH with a git that always fails, as on a
// Mac without the command line tools.
func (h *Home) BrokenGit() string {
	dir := h.Mkdir("broken-git")
	must(h.t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\necho "+BrokenGitSays+" >&2\nexit 1\n"), 0o755))
	return dir
}
