package workspace

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/repo"
)

func TestAwkwardNamesPassFsckAndComeBack(t *testing.T) {
	x := newFixture(t, files{
		".git./f": "1", ".git /f": "2", "sub/git~1": "3", `a\.git`: "4", ".git:x": "5", "new\nline": "6", "100%": "7",
		"d/.gitmodules/f": "8", "d/.gitattributes/f": "9", "e/.gitattributes": strings.Repeat("x", 3000),
		escapePrefix + "x": "10", storedName(".git.", true): "11", "-rf/": "", "50%25/": "",
	})
	if runtime.GOOS == "linux" { // Other systems refuse these names, or take them for .git.
		x.write(files{".GIT/f": "12", ".g\u200cit": "13", "caf\xe9": "14", "\xff/": ""})
		x.chmod("caf\xe9", 0o600)
	}
	x.link("elsewhere", ".gitmodules")
	x.link("elsewhere", "gitmod~1")
	c := x.snap()
	x.home.Fsck(x.store.Dir())
	for _, path := range x.paths(c.Files) {
		found := must(Lookup(x.store, c.Files, path))(t)
		equal(t, path, hasContent(x.abs(path), must(lstat(x.abs(path)))(t), found.ID), true)
	}
	_, err := Lookup(x.store, c.Files, storedName(".git ", true))
	equal(t, "a stored name is no real path", errors.Is(err, repo.ErrNotFound), true)
	other := x.sibling("other")
	other.restore(c.Files)
	other.wantState(x.state())
	equal(t, "state", other.last, c.Files)
}

func TestOrdinaryGitFilesKeepGitsTreeID(t *testing.T) {
	x := newFixture(t, files{
		".gitattributes": "* text=auto eol=lf\n", "crlf.txt": "a\r\nb\n", ".github/x": "", "~backup": "",
		".gitmodules": "# libraries\r\n[submodule \"lib/a\"]\r\n\tpath = lib/a\r\n\turl = https://example.com:8443/a.git\r\n" +
			"[submodule \"b\"]\n\turl = ../b.git\n\tupdate = rebase\n[submodule \"c\"]\n\turl = git@example.com:c/c.git\n",
	})
	equal(t, "tree", x.snap().Files.Tree.String(), x.home.GitTree(x.Root))
	x.home.Fsck(x.store.Dir())
}

func TestGitmodulesThatFsckRejectsAreEscaped(t *testing.T) {
	x := newFixture(t, nil)
	for i, content := range []string{
		"[submodule \"../x\"]\npath = x", "[submodule \"a\\\\..\"]\npath = x", "[submodule.a]\nurl = -x", "not a config [",
		"[submodule \"a\"] url = -x", "[submodule \"a\"]\n1st = x", "[submodule \"a\"]\na b = x", "\f[submodule \"a\"]",
	} {
		x.write(files{fmt.Sprint("whole", i, "/.gitmodules"): content})
	}
	for i, line := range []string{
		"url = -x", "URL = \"-x\"", "path = -x", "update = !cmd", "url = ./%0a", "url = ../:x", "url = ..//x",
		"url = https:///x", "url = http::example.com", "url = \\\n-x",
	} {
		x.write(files{fmt.Sprint("line", i, "/.gitmodules"): "[submodule \"a\"]\n" + line + "\n"})
	}
	c := x.snap()
	equal(t, "escaped", len(must(ReadManifest(x.store, c.Files))(t).escaped), c.Count)
	x.home.Fsck(x.store.Dir())
}

func TestDiffShowsAnEscapeAsOneChange(t *testing.T) {
	bad := "[submodule \"a\"]\nurl = -x\n"
	x := newFixture(t, files{".gitmodules": ""})
	from := x.snap().Files
	x.write(files{".gitmodules": bad})
	var changes []repo.Change
	for change, err := range Diff(x.store, from, x.snap().Files) {
		check(t, err)
		changes = append(changes, change)
	}
	side := func(content string) repo.TreeEntry {
		return repo.TreeEntry{Name: ".gitmodules", Mode: repo.ModeFile, ID: blobID(content)}
	}
	equalList(t, "changes", changes, repo.Change{Path: ".gitmodules", From: side(""), To: side(bad)})
}

func FuzzEscape(f *testing.F) {
	for _, name := range []string{"a", ".git.", escapePrefix + "%41", "\xff\\.git", "é"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		name = name[:min(len(name), maxName)]
		stored := storedName(name, needsEscape(name, repo.ModeTree))
		equal(t, "valid", repo.ValidName(stored, repo.ModeTree), true)
		equal(t, "real name", realName(stored), name)
	})
}
