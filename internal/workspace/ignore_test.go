package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

// touched returns a file for each of the space-separated paths.
func touched(paths string) files {
	content := files{}
	for path := range strings.FieldsSeq(paths) {
		content[path] = path
	}
	return content
}

func TestIgnoreFilesAsGitReadsThem(t *testing.T) {
	x := newFixture(t, touched("k.mine notes.txt priv/pub/f out/keep/f ok.txt build/x sub/build/y sub/a.o A.O #hash"))
	x.write(files{"dir /f": "", "dir/f": ""})
	x.git("init", "-q")
	testutil.WriteFiles(t, x.home.Dir, files{".config/git/ignore": "*.mine\nbuild/\n"})
	x.write(files{".git/info/exclude": "notes.txt\n"})
	for _, rules := range []files{
		{gitignoreName: "priv/\n!priv/pub\nout/**/*\n!out/keep\n"},
		{gitignoreName: "\ufeff*.o\r\n\r\n# comment\r\nout/  \r\n\\#hash"},
		{gitignoreName: "!build/\n!k.mine\ndir /\n"},
		{gitignoreName: "*\n!*/\n!*.txt\n"},
		{gitignoreName: "*.o\n", "sub/.gitignore": "!*.o\n!/build\n"},
		{"sub/.gitignore": "*\n"},
		{"sub/.gitignore": "a\n"},
	} {
		settle()
		x.snap()
		x.write(rules)
		x.wantAsGit()
	}
}

func TestGitSettings(t *testing.T) {
	x := newFixture(t, touched("a.one a.two a.three Upper.ONE Dir/f"))
	x.git("init", "-q")
	for _, home := range []files{
		{".gitconfig": "[core]\n\texcludesFile = ~/one\n", "one": "*.one\ndir/\n"},
		{".gitconfig": "\ufeff[Core]\r\n\tExcludesFile = \"~/t wo\" ; comment\r\n", "t wo": "*.two\n"},
		{".gitconfig": "[includeIf \"gitdir:work/\"]\n\tpath = more\n", "more": "[core]\nexcludesfile = ~/three\n", "three": "*.three"},
		{".gitconfig": "[core]\n\texcludesFile = ~/one\n\tignoreCase\n"},
		{".gitconfig": "[core]\n\texcludesFile = ~/one\n\tignoreCase =\n"},
		{".gitconfig": "[core]\n\texcludesFile = ~/one\n\tignoreCase = No\n"},
	} {
		testutil.WriteFiles(t, x.home.Dir, home)
		settle()
		x.wantAsGit()
	}
	x.git("config", "core.excludesFile", filepath.Join(x.home.Dir, "three"))
	x.wantAsGit()
}

func TestTrackedFilesAreRecordedThoughIgnored(t *testing.T) {
	x := newFixture(t, touched("a.log b.log out/in/t out/in/u out/v out.x test.pem node_modules/p/t node_modules/u cache/CACHEDIR.TAG cache/t"))
	x.write(files{gitignoreName: "*.log\nout\n"})
	x.git("init", "-q")
	x.git("add", "-f", "a.log", "out/in/t", "out.x", "test.pem", "node_modules/p/t", "cache/t")
	settle()
	c := x.wantPaths(gitignoreName, "a.log", "out/in/t", "out.x", "test.pem", "node_modules/p/t", "cache/t")
	equalList(t, "skipped", x.skipped(c), Skipped{"cache/CACHEDIR.TAG", ReasonCache}, Skipped{"node_modules/u", ReasonDependencies})

	x.git("rm", "-rq", "--cached", "a.log", "node_modules", "cache")
	x.git("add", "-f", "out/in/u")
	t.Setenv("GIT_INDEX_FILE", filepath.Join(x.home.Temp, "other-index"))
	c = x.wantPaths(gitignoreName, "out/in/t", "out/in/u", "out.x", "test.pem")
	equalList(t, "skipped", x.skipped(c), Skipped{"cache", ReasonCache}, Skipped{"node_modules", ReasonDependencies})
}

func TestWithoutAGitProgram(t *testing.T) {
	x := newFixture(t, touched("a a.log b.x"))
	x.git("init", "-q")
	x.git("add", "a")
	x.write(files{gitignoreName: "*.log", ".git/info/exclude": "*.x"})
	t.Setenv("PATH", x.home.Mkdir("empty"))
	x.wantPaths(gitignoreName, "a")
}

func TestAGitThatFailsLeavesTheLastListInForce(t *testing.T) {
	for name, wait := range map[string]func(){"an index just written": func() {}, "an older index": settle} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, touched("a Kept.log new.log out/t"))
			x.write(files{gitignoreName: "*.log\nout\n"})
			x.git("init", "-q")
			x.git("config", "core.ignoreCase", "true")
			x.git("add", "-f", "Kept.log", "out/t")
			wait()
			equal(t, "warning", x.wantPaths(gitignoreName, "a", "Kept.log", "out/t").GitFailure, nil)

			x.git("add", "-f", "new.log")
			path := os.Getenv("PATH")
			t.Setenv("PATH", x.home.BrokenGit())
			for range 2 {
				c := x.snap()
				equalList(t, "paths", x.paths(c.Files), gitignoreName, "Kept.log", "a", "out/t")
				equal(t, "warned", strings.Contains(fmt.Sprint(c.GitFailure), testutil.BrokenGitSays), true)
			}
			t.Setenv("PATH", path)
			equal(t, "warning once git works", x.wantPaths(gitignoreName, "a", "Kept.log", "new.log", "out/t").GitFailure, nil)
		})
	}
}

func TestACaptureRunsNoMonitorHookAndLeavesTheIndex(t *testing.T) {
	x := newFixture(t, files{"a.log": "", gitignoreName: "*.log"})
	x.git("init", "-q")
	x.git("add", "-f", ".")
	mark := filepath.Join(x.home.Temp, "ran")
	x.git("config", "core.fsmonitor", "touch "+mark+"; cat")
	index := must(lstat(x.abs(".git/index")))(t)
	x.write(files{"a.log": ""})
	x.wantPaths(gitignoreName, "a.log")
	_, err := os.Stat(mark)
	equal(t, "nothing ran", os.IsNotExist(err), true)
	equal(t, "index", must(lstat(x.abs(".git/index")))(t), index)
}

func TestSparseCheckout(t *testing.T) {
	x := newFixture(t, touched("top src/a src/b.log docs/c"))
	x.git("init", "-q")
	x.git("add", ".")
	x.git("commit", "-qm", "first")
	x.git("sparse-checkout", "set", "--sparse-index", "src")
	x.write(files{gitignoreName: "*.log"})
	x.wantPaths(gitignoreName, "top", "src/a", "src/b.log")
}

func TestWorkspaceBelowTheTopOfACheckout(t *testing.T) {
	x := newFixture(t, touched("app/a app/b.log app/t.log app/gen/f tmp/try/a.log"))
	x.write(files{gitignoreName: "*.log\n/app/gen\ntmp\n"})
	x.git("init", "-q")
	x.git("add", "-f", "app/t.log")
	x.sibling("work/app").wantAsGit()
	x.sibling("work/tmp/try").wantPaths("a.log")
}

func TestSessgitignoreHasTheLastWord(t *testing.T) {
	x := newFixture(t, touched("tracked data/t data/keep .env .env.example .env.local a.log b.log build/x/keep build/x/o build/y dist/f dist/f.log node_modules/m"))
	x.git("init", "-q")
	x.git("add", "tracked", "data")
	x.write(files{
		gitignoreName:     "*.log\nbuild/\ndist/\n",
		sessgitignoreName: "tracked\r\n/data\r\n!data/keep\r\n!.env\r\n!a.log\r\n!build/x/keep\r\n!dist/\r\n!node_modules/",
	})
	settle()
	for range 2 {
		c := x.wantPaths(gitignoreName, sessgitignoreName, "data/keep", ".env", ".env.example", "a.log", "build/x/keep", "dist/f", "node_modules/m")
		equalList(t, "skipped", x.skipped(c), Skipped{".env.local", ReasonSecret})
	}
}

func TestIgnoredFoldersAreNotEntered(t *testing.T) {
	x := newFixture(t, touched("web/cache/a/b/f web/f node_modules/a/f"))
	x.write(files{gitignoreName: "web/cache/"})
	var visited []string
	for _, f := range x.snap().folders {
		visited = append(visited, f.path)
	}
	equalList(t, "folders", visited, "", "web")
}

func TestNestedRepositoriesWorktreesAndWorkspaces(t *testing.T) {
	x := newFixture(t, touched("f lib/g inner/.sessgit/id inner/h .sessgit/id store/HEAD"))
	x.Exclude = []string{x.abs("store")}
	x.git("init", "-q", "--separate-git-dir", x.abs("meta"))
	x.git("add", "f")
	x.git("commit", "-qm", "first")
	x.git("worktree", "add", "-q", "wt")
	x.git("init", "-q", "lib")
	c := x.wantPaths("f", "lib/g")
	equalList(t, "skipped", x.skipped(c), Skipped{"inner", ReasonWorkspace}, Skipped{"wt", ReasonWorktree})
}

func TestRootThroughASymlink(t *testing.T) {
	x := newFixture(t, touched("f store/HEAD"))
	x.Exclude = []string{x.abs("store")}
	alias := filepath.Join(x.home.Temp, "alias")
	check(t, os.Symlink(x.Root, alias))
	x.Root = alias
	first := x.wantPaths("f").Files
	x.remove("f")
	x.restore(first)
	equal(t, "f", x.read("f"), "f")
}
