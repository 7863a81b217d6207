package repo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestInitMakesAPrivateStoreThatGitClones(t *testing.T) {
	f := newFixture(t)
	f.fsck()
	f.wantTidy()
	equal(t, must(os.Stat(f.dir)).Mode().Perm(), 0o700)
	equal(t, f.git("config", "core.fsync"), "all")
	equal(t, must(f.Ref("HEAD")).String(), f.git("rev-parse", "main"))
	f.home.Git(f.home.Temp, "clone", "-q", f.dir, "clone")
	equal(t, string(must(os.ReadFile(filepath.Join(f.home.Temp, "clone/README.md")))), "readme\n")
}

func TestRacingInitsShareOneStore(t *testing.T) {
	home := testutil.NewHome(t)
	dir := home.Mkdir("empty")
	check(t, together(slices.Repeat([]func() error{func() error {
		r, err := Init(dir, "readme\n")
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = r.Ref("HEAD")
		return err
	}}, 8)...))
	equal(t, home.Git(dir, "rev-list", "--count", "--all", "--reflog"), "1")
}

func TestOtherFoldersAreRefusedUntouched(t *testing.T) {
	home := testutil.NewHome(t)
	for _, dir := range []string{filepath.Join(home.Temp, "missing"), home.Mkdir("empty")} {
		_, err := Open(dir)
		wantError(t, err, ErrNotFound)
	}
	notes, bare := home.Mkdir("notes"), home.Mkdir("bare")
	testutil.WriteFiles(t, notes, map[string]string{"todo": "mine"})
	home.Git(bare, "init", "-q", "--bare")
	for _, dir := range []string{notes, bare, filepath.Join(notes, "todo")} {
		before := testutil.ReadTree(t, home.Temp)
		if _, err := Init(dir, ""); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("Init(%s): %v", dir, err)
		}
		equal(t, maps.Equal(before, testutil.ReadTree(t, home.Temp)), true)
	}
}

func TestConfigAgreesWithGit(t *testing.T) {
	f := newFixture(t)
	for _, value := range []string{"50m", ` a "b" # c; \d `, "two\nlines\té", "it's"} {
		check(t, f.SetConfig(t.Context(), "sessgit.maxFileSize", value))
		equal(t, f.git("config", "-z", "--get-regexp", "maxfilesize"), "sessgit.maxfilesize\n"+value+"\x00")
		f.git("config", "sessgit.Sub.name.someKey", value)
		equal(t, must(f.Config("SESSGIT"))["Sub.name.somekey"], value)
	}
	check(t, f.SetConfig(t.Context(), "sessgit.MAXFILESIZE", ""))
	check(t, f.SetConfig(t.Context(), "sessgit.Sub.name.somekey", ""))
	equal(t, len(must(f.Config("sessgit"))), 0)
	for _, key := range []string{"", "plain", ".a", "a.", "a.b c", "a]\n[core.bare", "a.b=c", "a.x\ny.b"} {
		if f.SetConfig(t.Context(), key, "v") == nil {
			t.Errorf("key %q was taken", key)
		}
	}
	f.wantTidy()
	f.fsck()
}

func TestConfigAsAnEditorSavesIt(t *testing.T) {
	f := newFixture(t)
	f.write("config", "\uFEFF"+strings.ReplaceAll(initialConfig+"\n# note\n[SessGit]\nwatch\nLimit = 3", "\n", "\r\n"))
	check(t, f.reopen().SetConfig(t.Context(), "sessgit.other", "x"))
	equal(t, maps.Equal(must(f.Config("sessgit")), map[string]string{"watch": "true", "limit": "3", "other": "x"}), true)
	equal(t, f.git("config", "--bool", "sessgit.watch"), "true")
}

func TestGitIgnoresAnInheritedRepository(t *testing.T) {
	f := newFixture(t)
	f.home.Setenv(t)
	t.Setenv("GIT_DIR", f.home.Dir)
	t.Setenv("GIT_OBJECT_DIRECTORY", f.home.Dir)
	t.Setenv("GIT_SSH_COMMAND", "ssh -v")
	cmd := f.Git(t.Context(), "show", "HEAD:README.md")
	equal(t, slices.Contains(cmd.Env, "GIT_SSH_COMMAND=ssh -v"), true)
	equal(t, string(must(cmd.Output())), "readme\n")
}
