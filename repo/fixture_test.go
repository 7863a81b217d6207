package repo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
)

const branch = "refs/heads/session/a"

// fixture is a new store in a throwaway home.
type fixture struct {
	*Repo
	t    testing.TB
	home *testutil.Home
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	home := testutil.NewHome(t)
	r, err := Init(filepath.Join(home.Temp, "store"), "readme\n")
	check(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return fixture{r, t, home}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for set-up calls that are not under test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("error %v, want one line that is %q", err, want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.300v, want %.300v", got, want)
	}
}

func (f fixture) git(args ...string) string {
	f.t.Helper()
	return f.home.Git(f.dir, args...)
}

func (f fixture) gitInput(input string, args ...string) string {
	f.t.Helper()
	cmd := f.home.Command(f.dir, "git", args...)
	cmd.Stdin = strings.NewReader(input)
	return f.home.MustRun(cmd)
}

func (f fixture) fsck() {
	f.t.Helper()
	f.home.Fsck(f.dir)
}

func (f fixture) reopen() fixture {
	f.Repo = must(Open(f.dir))
	f.t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f fixture) glob(pattern string) []string { return must(filepath.Glob(f.path(pattern))) }

func (f fixture) write(name, text string) {
	f.t.Helper()
	_ = os.Remove(f.path(name)) // Git's files are read-only.
	testutil.WriteFiles(f.t, f.dir, map[string]string{name: text})
}

// wantTidy fails if any writer left a file behind.
func (f fixture) wantTidy() {
	f.t.Helper()
	for _, pattern := range []string{tempFolder + "/*", packFolder + "/*.keep", "*.lock", "refs/*/*.lock", "refs/*/*/*.lock"} {
		if left := f.glob(pattern); len(left) > 0 {
			f.t.Fatalf("left behind: %v", left)
		}
	}
	equal(f.t, len(f.glob(packFolder+"/*.pack")), len(f.glob(packFolder+"/*.idx")))
}

// stage adds a commit whose one file holds text.
func stage(b *Batch, parent ID, text string) ID {
	tree := must(b.Tree([]TreeEntry{{"file", ModeFile, must(b.Blob([]byte(text)))}}))
	who := Signature{"Test", "test@example.com", time.Unix(1700000000, 0)}
	c := Commit{Tree: tree, Author: who, Committer: who, Message: "turn\n"}
	if !parent.IsZero() {
		c.Parents = []ID{parent}
	}
	return must(b.Commit(c))
}

// record publishes a staged commit on top of ref.
func (f fixture) record(ref, text string) ID {
	f.t.Helper()
	old, _ := f.Ref(ref)
	b := f.NewBatch()
	defer b.Discard()
	id := stage(b, old, text)
	check(f.t, b.Publish(f.t.Context(), RefUpdate{Name: ref, Old: old, New: id, Reason: "turn"}))
	return id
}

func fileAt(r *Repo, commit ID) (string, error) {
	c, err := r.Commit(commit)
	if err != nil {
		return "", err
	}
	entry, err := r.Lookup(c.Tree, "file")
	if err != nil {
		return "", err
	}
	data, err := r.Blob(entry.ID)
	return string(data), err
}

func (f fixture) wantFile(commit ID, want string) {
	f.t.Helper()
	got, err := fileAt(f.Repo, commit)
	check(f.t, err)
	equal(f.t, got, want)
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// version is one of a series of texts that git stores as deltas.
func version(i int) string {
	return fmt.Sprintf("%x\nversion %d\n", noise(1, 2000+100*i), i)
}
