package workspace

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/repo"
)

// forge makes objects that a batch would refuse to encode.
type forge struct {
	*fixture
	batch *repo.Batch
}

func newForge(t *testing.T) forge {
	x := newFixture(t, files{"mine": "mine"})
	b := x.store.NewBatch()
	t.Cleanup(b.Discard)
	return forge{x, b}
}

func (f forge) blob(content string) repo.ID { return must(f.batch.Blob([]byte(content)))(f.t) }

func rawEntry(mode, name string, id repo.ID) string {
	return mode + " " + name + "\x00" + string(id[:])
}

func (f forge) tree(entries ...string) repo.ID {
	data := []byte(strings.Join(entries, ""))
	id := repo.Hash(repo.TreeObject, data)
	check(f.t, f.batch.Put(id, repo.TreeObject, data))
	return id
}

func (f forge) wantRefused(name string, target Files, want ...error) {
	f.t.Helper()
	current := must(f.Capture(f.t.Context(), f.batch, CaptureOptions{}))(f.t)
	_, err := f.Plan(f.t.Context(), f.batch.Repo(), current, target, PlanOptions{})
	for _, kind := range want {
		if errors.Is(err, kind) && !strings.ContainsAny(err.Error(), "\n\x1b") {
			return
		}
	}
	f.t.Errorf("%q: got %v, want one of %v", name, err, want)
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	f := newForge(t)
	file := f.blob("x")
	inner := f.tree(rawEntry("100644", "config", file))
	for _, name := range []string{
		"..", ".", "a/../..", "/etc", ".git", ".GIT", "git~1", ".git.", ".sessgit", "\x1b[2J/x", strings.Repeat("n", 1000),
		storedName("..", true), storedName(".git", true), storedName(".sessgit", true), storedName("a/b", true), escapePrefix,
	} {
		bad := f.tree(rawEntry("40000", name, inner))
		f.wantRefused(name, Files{Tree: bad}, ErrUnsafe, repo.ErrDamaged)
		f.wantRefused("sub/"+name, Files{Tree: f.tree(rawEntry("40000", "sub", bad))}, ErrUnsafe, repo.ErrDamaged)
	}
	link := rawEntry("120000", "a", f.blob("../outside"))
	for name, tree := range map[string]repo.ID{
		"link and folder":  f.tree(link, rawEntry("40000", "a", inner)),
		"two spellings":    f.tree(link, rawEntry("40000", storedName("a", true), inner)),
		"submodule":        f.tree(rawEntry("160000", "a", file)),
		"empty link":       f.tree(rawEntry("120000", "a", f.blob(""))),
		"link with a NUL":  f.tree(rawEntry("120000", "a", f.blob("a\x00b"))),
		"file that is not": f.tree(rawEntry("100644", "a", inner)),
	} {
		f.wantRefused(name, Files{Tree: tree}, ErrUnsafe, repo.ErrDamaged)
	}
	f.wantRefused("folder below a link", Files{f.tree(link), f.blob(`{"empty_folders":["a/b"]}`)}, ErrUnsafe)
}

func TestUnsafeManifestsAreRefused(t *testing.T) {
	f := newForge(t)
	for _, path := range []string{"../x", "/x", "", "a//b", ".git/hooks", "a/.sessgit", "%2E%2E/x", "a%00"} {
		for _, format := range []string{`{"empty_folders":[%q]}`, `{"modes":{%q:"0777"}}`} {
			f.wantRefused(path, Files{repo.EmptyTree(), f.blob(fmt.Sprintf(format, path))}, ErrUnsafe)
		}
	}
	for _, text := range []string{"", "[]", `{"modes":{"a":"99999"}}`, `{"masked":["%zz"]}`} {
		f.wantRefused(text, Files{repo.EmptyTree(), f.blob(text)}, repo.ErrDamaged)
	}
}

func TestMissingObjectsStopThePlan(t *testing.T) {
	f := newForge(t)
	missing := blobID("never stored")
	f.wantRefused("root", Files{Tree: missing}, repo.ErrDamaged)
	f.wantRefused("manifest", Files{repo.EmptyTree(), missing}, repo.ErrDamaged)
	f.wantRefused("folder", Files{Tree: f.tree(rawEntry("40000", "d", missing))}, repo.ErrDamaged)
	f.wantRefused("file", Files{Tree: f.tree(rawEntry("100644", "f", missing))}, repo.ErrDamaged)
}

func TestTreeBombsAreRefused(t *testing.T) {
	f := newForge(t)
	leaf := f.tree(rawEntry("100644", "f", f.blob("0123456789")))
	wide, deep := leaf, leaf
	for range 40 {
		wide = f.tree(rawEntry("40000", "a", wide), rawEntry("40000", "b", wide))
	}
	for range maxDepth + 1 {
		deep = f.tree(rawEntry("40000", "d", deep))
	}
	f.wantRefused("wide, under the default limits", Files{Tree: wide}, ErrTooLarge)
	f.Limits = Limits{MaxFiles: 1000, MaxTotalSize: 9}
	f.wantRefused("wide", Files{Tree: wide}, ErrTooLarge)
	f.wantRefused("deep", Files{Tree: deep}, ErrUnsafe, ErrTooLarge)
	f.wantRefused("heavy", Files{Tree: leaf}, ErrTooLarge)
}

func TestCorruptBlobStopsThePlan(t *testing.T) {
	for _, count := range []int{1, manyBlobs} {
		x := newFixture(t, numbered("f%d", count))
		noise := make([]byte, 1<<16)
		must(rand.NewChaCha8([32]byte{}).Read(noise))(t)
		x.write(files{"noise": string(noise)})
		target := x.snap().Files
		for _, pack := range must(filepath.Glob(filepath.Join(x.store.Dir(), "objects", "pack", "*.pack")))(t) {
			if data := must(os.ReadFile(pack))(t); len(data) > len(noise) {
				data[len(data)/2]++
				check(t, errors.Join(os.Chmod(pack, 0o600), os.WriteFile(pack, data, 0o600)))
			}
		}
		if _, err := x.sibling("copy").plan(target); !errors.Is(err, repo.ErrDamaged) || !strings.Contains(err.Error(), `"noise"`) {
			t.Fatal(err)
		}
	}
}
