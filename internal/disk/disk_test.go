package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sessgit/sessgit/internal/testutil"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplacingLeavesOnlyTheNewFile(t *testing.T) {
	dir := t.TempDir()
	longest := strings.Repeat("n", 255)
	testutil.WriteFiles(t, dir, map[string]string{"a": "a longer old text", "b": "old"})
	must(t, WriteFile(filepath.Join(dir, "a"), []byte("new"), 0o400))
	must(t, WriteCache(filepath.Join(dir, "b"), []byte("cached")))
	must(t, WriteCache(filepath.Join(dir, longest), nil))
	if got := testutil.ReadTree(t, dir); len(got) != 3 || got["a"] != "file 400 new" || got["b"] != "file 600 cached" {
		t.Errorf("got %q", got)
	}
}

func TestFailedReplaceLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	testutil.WriteFiles(t, dir, map[string]string{"d/x": "X"})
	if err := WriteFile(filepath.Join(dir, "d"), nil, 0o600); err == nil || summarise(t, dir) != "d/ d/x=X" {
		t.Errorf("got %v and %s", err, summarise(t, dir))
	}
}

func TestEnsureDirIsPrivateAndSafeToRace(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for range 8 {
		group.Go(func() error { return EnsureDir(filepath.Join(dir, "a", "b")) })
	}
	must(t, group.Wait())
	if got := testutil.ReadTree(t, dir); got["a"] != "dir 700" || got["a/b"] != "dir 700" {
		t.Errorf("got %q", got)
	}
}

func TestEnsureDirRefusesAFileInTheWay(t *testing.T) {
	dir := t.TempDir()
	testutil.WriteFiles(t, dir, map[string]string{"a": "kept"})
	if err := EnsureDir(filepath.Join(dir, "a", "b")); !errors.Is(err, fs.ErrExist) || summarise(t, dir) != "a=kept" {
		t.Errorf("got %v and %s", err, summarise(t, dir))
	}
}

func TestRemoveAllowsAMissingPathButNoFullFolder(t *testing.T) {
	dir := t.TempDir()
	testutil.WriteFiles(t, dir, map[string]string{"d/x": "X"})
	must(t, Remove(filepath.Join(dir, "missing")))
	if err := Remove(filepath.Join(dir, "d")); err == nil || summarise(t, dir) != "d/ d/x=X" {
		t.Errorf("got %v and %s", err, summarise(t, dir))
	}
}

func TestFileReadsBackWhatItWrote(t *testing.T) {
	f, err := CreateTemp(t.TempDir(), "pack", 0o600)
	must(t, err)
	defer f.Close()
	n, writeErr := f.Write([]byte("abcdef"))
	m, writeAtErr := f.WriteAt([]byte("XY"), 1)
	must(t, errors.Join(writeErr, writeAtErr, f.Truncate(4), f.Chmod(0o400), f.Sync()))
	got := make([]byte, 4)
	_, err = f.ReadAt(got, 0)
	must(t, err)
	info, err := os.Stat(f.Name())
	must(t, err)
	if n != 6 || m != 2 || string(got) != "aXYd" || info.Size() != 4 || info.Mode() != 0o400 {
		t.Errorf("wrote %d and %d, read %q from %d bytes of mode %s", n, m, got, info.Size(), info.Mode())
	}
}
