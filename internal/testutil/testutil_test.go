package testutil

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSetenvHidesInheritedSettings(t *testing.T) {
	t.Setenv("SESSGIT_DIR", "/elsewhere")
	h := NewHome(t)
	h.Setenv(t)
	if _, set := os.LookupEnv("SESSGIT_DIR"); set || os.Getenv("HOME") != h.Dir {
		t.Fatalf("environment: %q", os.Environ())
	}
}

func TestReadTree(t *testing.T) {
	dir := NewHome(t).Mkdir("w")
	WriteFiles(t, dir, map[string]string{"a/b": "x", ".git/HEAD": "", "a/.sessgit/id": ""})
	must(t, os.Chmod(filepath.Join(dir, "a"), 0o750))
	must(t, os.Chmod(filepath.Join(dir, "a/b"), 0o600))
	must(t, os.Symlink("a/b", filepath.Join(dir, "l")))
	want := map[string]string{"a": "dir 750", "a/b": "file 600 x", "l": "link a/b"}
	if got := ReadTree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestGitTreeEqualsACommitsTree(t *testing.T) {
	h := NewHome(t)
	dir := h.Mkdir("w")
	WriteFiles(t, dir, map[string]string{"a/b": "x\r\n", ".gitignore": "*.log\n", "c.log": ""})
	got := h.GitTree(dir)
	h.Git(dir, "init")
	h.Git(dir, "add", ".")
	h.Git(dir, "commit", "-m", "all")
	if want := h.Git(dir, "rev-parse", "HEAD^{tree}"); got != want || h.GitTree(dir) != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	h.Fsck(filepath.Join(dir, ".git"))
}

func TestUnprivilegedIsBoundByPermissions(t *testing.T) {
	h := NewHome(t).Unprivileged()
	dir := h.Mkdir("w")
	h.MustRun(h.Command(dir, "touch", "allowed"))
	must(t, os.Chmod(dir, 0o555))
	if r := h.Run(h.Command(dir, "touch", "denied")); r.Code == 0 {
		t.Fatal("wrote to a read-only folder")
	}
}

func TestBuildFollowsItsSources(t *testing.T) {
	h := NewHome(t).Unprivileged()
	h.Setenv(t)
	root := h.Mkdir("module")
	for _, word := range []string{"one", "one", "two"} {
		WriteFiles(t, root, map[string]string{
			"go.mod":    "module m\n",
			"p/main.go": "//go:build tagged\n\npackage main\nfunc main() { println(`" + word + "`) }",
		})
		path, err := build(root, "./p", "tagged")
		must(t, err)
		t.Cleanup(func() { must(t, os.RemoveAll(filepath.Dir(path))) })
		if got := h.Run(h.Command("", path)).Stderr; strings.TrimSpace(got) != word {
			t.Fatalf("got %q, want %q", got, word)
		}
	}
}
