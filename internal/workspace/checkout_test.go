package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestReadHeadAndGitDirs(t *testing.T) {
	x := newFixture(t, files{"sub/f": "f"})
	equal(t, "outside git", ReadHead(x.Root), Head{})
	x.git("init", "-qb", "topic/x")
	equal(t, "no commit", ReadHead(x.Root), Head{Branch: "topic/x"})
	x.git("add", ".")
	x.git("commit", "-qm", "first")
	commit := x.git("rev-parse", "HEAD")
	equal(t, "loose", ReadHead(x.abs("sub")), Head{"topic/x", commit})

	linked := filepath.Join(x.home.Temp, "linked")
	x.git("worktree", "add", "-qb", "other", linked)
	x.git("pack-refs", "--all")
	x.git("checkout", "-q", "--detach")
	t.Setenv("PATH", "")
	equal(t, "detached", ReadHead(x.Root), Head{Commit: commit})
	equal(t, "packed, in a worktree", ReadHead(linked), Head{"other", commit})

	for root, want := range map[string][2]string{
		x.Root: {x.abs(".git"), x.abs(".git")}, linked: {x.abs(".git/worktrees/linked"), x.abs(".git")}, x.abs("sub"): {},
	} {
		gitDir, commonDir := GitDirs(root)
		equal(t, root, [2]string{gitDir, commonDir}, want)
	}
}

func TestCleanCheckoutRunsAndWritesNothing(t *testing.T) {
	x := newFixture(t, files{"sub/f": "1", ".gitattributes": "* filter=mark\n", gitignoreName: "*.log\n", "lib/g": "1"})
	wantClean := func(what, dir string, want bool) { equal(t, what, must(CleanCheckout(t.Context(), dir))(t), want) }
	wantClean("no repository", x.Root, false)
	for _, dir := range []string{x.abs("lib"), x.Root} {
		x.home.Git(dir, "init", "-q")
		x.home.Git(dir, "add", ".")
		x.home.Git(dir, "commit", "-qm", "first")
	}
	mark := filepath.Join(x.home.Temp, "ran")
	for _, key := range []string{"filter.mark.clean", "core.fsmonitor"} {
		x.git("config", key, "touch "+mark+"; cat")
	}
	x.git("config", "filter.mark.required", "true")
	before := testutil.ReadTree(t, x.abs(".git/objects"))
	index := must(lstat(x.abs(".git/index")))(t)

	x.write(files{"sub/f": "1", "a.log": ""})
	wantClean("touched and ignored files", x.Root, true)
	wantClean("subfolder", x.abs("sub"), false)
	for _, path := range []string{"sub/f", "lib/g", "untracked"} {
		x.write(files{path: "2"})
		wantClean(path, x.Root, false)
		x.write(files{path: "1"})
	}
	x.snap()
	_, err := os.Stat(mark)
	equal(t, "nothing ran", os.IsNotExist(err), true)
	equal(t, "index", must(lstat(x.abs(".git/index")))(t), index)
	equal(t, "objects", len(testutil.ReadTree(t, x.abs(".git/objects"))), len(before))
}
