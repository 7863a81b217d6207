package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sessgit/sessgit/repo"
)

func numbered(format string, n int) files {
	content := files{}
	for i := range n {
		content[fmt.Sprintf(format, i)] = fmt.Sprint("content ", i)
	}
	return content
}

func TestEmptyWorkspaceIsTheEmptyTree(t *testing.T) {
	x := newFixture(t, nil)
	equal(t, "tree", x.snap().Files.Tree, repo.EmptyTree())
	x.home.Fsck(x.store.Dir())
}

func TestMissingRootIsAnError(t *testing.T) {
	x := newFixture(t, nil)
	x.remove("")
	_, err := x.Capture(t.Context(), x.store.NewBatch(), CaptureOptions{})
	equal(t, "not exist", errors.Is(err, os.ErrNotExist), true)
}

func TestOnlyChangesAreReadAndStored(t *testing.T) {
	x := newFixture(t, files{"a/one": "1", "b/two": "2", "b/three": "33"})
	settle()
	first := x.snap()
	equal(t, "count", first.Count, 3)
	equal(t, "bytes", first.Bytes, 4)
	equal(t, "files read when nothing changed", x.stored(x.options()), 0)

	x.write(files{"b/two": "x", "b/three": "33"})
	equal(t, "files read", x.stored(x.options()), 2)
	c, b := x.try(x.options())
	equal(t, "new blob stored", b.Has(blobID("x")), true)
	equal(t, "rewritten blob stored", b.Has(blobID("33")), false)
	equal(t, "unchanged tree stored", b.Has(must(Lookup(x.store, first.Files, "a"))(t).ID), false)
	equal(t, "unchanged manifest stored", b.Has(c.Files.Manifest), false)
}

func TestFreshStampsAreNotBelieved(t *testing.T) {
	now := time.Unix(1000, 500_000_000)
	for age, want := range map[time.Duration]bool{
		-time.Hour: false, time.Millisecond: false, 100 * time.Millisecond: true,
		1500 * time.Millisecond: false, // a whole second: the file system is coarse
		2500 * time.Millisecond: true,
	} {
		equal(t, fmt.Sprint("settled after ", age), stamp{ctime: now.Add(-age).UnixNano()}.settled(now), want)
	}
	x := newFixture(t, nil)
	for i := range 30 {
		content := fmt.Sprint(i % 10)
		x.write(files{"f": content})
		equal(t, "content", must(Lookup(x.store, x.snap().Files, "f"))(t).ID, blobID(content))
	}
}

func TestUnsureEntryIsReadThoughItsStampMatches(t *testing.T) {
	x := newFixture(t, files{"f": "new"})
	settle()
	c := x.snap()
	root := c.folders[0]
	entries := root.record.entries(nil)
	entries[0].id, entries[0].unsure = blobID("old"), true
	root.cached = cached{record: encodeRecord(root.summary, entries)}
	check(t, c.Save("anchor"))
	equal(t, "content", must(Lookup(x.store, x.snap().Files, "f"))(t).ID, blobID("new"))
}

func TestObjectsAreLeftOutOnlyIfALiveRefReachesThem(t *testing.T) {
	x := newFixture(t, files{"d/f": "content"})
	settle()
	first := x.snap().Files
	live := func(anchor string) bool { return anchor == x.tip.String() }
	wantStored := func(name string, o CaptureOptions, want bool) {
		c, b := x.try(o)
		equal(t, name, c.Files, first)
		for _, id := range []repo.ID{blobID("content"), first.Tree, first.Manifest} {
			equal(t, name+": stored", b.Has(id), want)
		}
	}
	wantStored("nothing known", CaptureOptions{}, true)
	wantStored("dead anchor", CaptureOptions{Live: func(string) bool { return false }}, true)
	wantStored("live anchor", CaptureOptions{Live: live}, false)
	wantStored("held", x.options(), false)
	check(t, os.RemoveAll(x.CacheDir))
	wantStored("held, without a cache", x.options(), false)
}

func TestFolderThatComesBackIsStoredAgain(t *testing.T) {
	x := newFixture(t, files{"d/sub/f": "content", "keep": "k"})
	settle()
	x.snap()
	x.write(files{gitignoreName: "d\n"})
	x.snap()
	x.remove(gitignoreName)
	_, b := x.try(x.options())
	equal(t, "blob stored", b.Has(blobID("content")), true)
}

func TestSaveWritesOnlyWhatChanged(t *testing.T) {
	x := newFixture(t, nil)
	for i := range 20 {
		x.write(numbered(fmt.Sprint("a", i, "/d%d/f"), 20))
	}
	settle()
	x.snap()
	cache := func() stamp { return must(lstat(filepath.Join(x.CacheDir, statFile)))(t) }
	first := cache()
	x.write(files{"a7/d7/f": "edited"})
	settle()
	x.snap()
	second := cache()
	equal(t, "the same file", second.inode, first.inode)
	equal(t, "it grew a little", first.size < second.size && second.size < first.size*11/10, true)
	c, _ := x.try(x.options())
	check(t, c.Save(x.tip.String()))
	equal(t, "the file after no change", cache(), second)

	check(t, os.Truncate(filepath.Join(x.CacheDir, statFile), 3*cacheSlack))
	c = x.snap()
	equal(t, "size once it is written afresh", cache().size, first.size)
	equal(t, "files read", x.stored(x.options()), 0)
	equal(t, "state", c.Files, x.cold())
}

func TestDamagedCacheChangesNoResult(t *testing.T) {
	for _, name := range []string{statFile, trackedFile} {
		x := newFixture(t, files{"a": "1", "d/b": "2", "t.log": "3", gitignoreName: "*.log"})
		x.git("init", "-q")
		x.git("add", "-f", "t.log")
		settle()
		x.snap()
		x.write(files{"a": "changed"})
		want := x.snap().Files
		path := filepath.Join(x.CacheDir, name)
		data := must(os.ReadFile(path))(t)
		data[len(data)-3]++
		for _, damaged := range [][]byte{data, data[:len(data)/2], nil} {
			check(t, os.WriteFile(path, damaged, 0o600))
			x.write(files{"relist": ""})
			x.remove("relist")
			c, _ := x.try(x.options())
			equal(t, name, c.Files, want)
		}
	}
}

func TestLargeFilesAreStreamedOnce(t *testing.T) {
	content := strings.Repeat("0123456789", streamAbove/10+1)
	x := newFixture(t, files{"big": content})
	first := x.snap().Files
	equal(t, "tree", first.Tree.String(), x.home.GitTree(x.Root))
	x.write(files{"big": content})
	_, b := x.try(x.options())
	equal(t, "stored again", b.Has(blobID(content)), false)
	x.write(files{"big": "x" + content[1:]})
	x.restore(first)
	equal(t, "restored", x.read("big") == content, true)
}

func TestSkippedPathsAreNamedOnce(t *testing.T) {
	x := newFixture(t, files{"big": "123456", "ok": "12345", ".env": "k"})
	x.Limits.MaxFileSize = 5
	want := []Skipped{{".env", ReasonSecret}, {"big", ReasonTooLarge}}
	c := x.wantPaths("ok")
	equalList(t, "newly skipped", c.NewlySkipped, want...)
	equalList(t, "in the manifest", must(ReadManifest(x.store, c.Files))(t).Skipped, want...)

	x.write(files{"big": "1234567", "d/k.PEM": "k"})
	equalList(t, "newly skipped", x.snap().NewlySkipped, Skipped{"d/k.PEM", ReasonSecret})
	x.Limits.MaxFileSize = 7
	x.wantPaths("big", "ok")
}

func TestWorkspacePastALimitIsRefusedUnread(t *testing.T) {
	x := newFixture(t, numbered("src/gen/out/%d", 40))
	x.write(files{"README": "r"})
	for _, limits := range []Limits{{MaxFiles: 30}, {MaxTotalSize: 100}} {
		x.Limits = limits
		b := x.store.NewBatch()
		_, err := x.Capture(t.Context(), b, CaptureOptions{})
		if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), `"src/gen/out/"`) {
			t.Fatalf("%+v: %v", limits, err)
		}
		equal(t, "read", b.Has(blobID("r")), false)
	}
	x.Limits = Limits{MaxFiles: 41}
	equal(t, "count at the limit", x.snap().Count, 41)
}

func TestTooDeepFoldersAreLeftOut(t *testing.T) {
	deep := strings.Repeat("d/", min(maxDepth+1, maxPath/2-100))
	x := newFixture(t, files{deep: "", "f": "f"})
	root := must(os.OpenRoot(x.abs(deep)))(t)
	defer root.Close()
	check(t, root.MkdirAll(strings.Repeat("d/", 100), 0o755))
	c := x.wantPaths("f")
	equal(t, "skipped", len(x.skipped(c)), 1)
	equal(t, "reason", x.skipped(c)[0].Reason, ReasonTooDeep)
	equalList(t, "kept", x.sibling("copy").restore(c.Files).Kept)
}

func TestFilesThatChangeAfterTheScan(t *testing.T) {
	x := newFixture(t, files{"a": "first", "grows": "1", "retyped": "1", "vanishes": "1"})
	s := &scanner{Workspace: x.Workspace, cache: x.loadCache()}
	root, _, err := s.scan(t.Context())
	check(t, err)
	x.remove("retyped", "vanishes")
	x.write(files{"grows": "12345"})
	x.link("a", "retyped")
	b := x.store.NewBatch()
	defer b.Discard()
	check(t, (&reader{Workspace: x.Workspace, batch: b}).readAll(t.Context(), []*folder{root}))
	equal(t, "grown file", findEntry(root.entries, "grows").id, blobID("12345"))
	equal(t, "retyped file", findEntry(root.entries, "retyped").reason, skipChanging)
	equal(t, "vanished file", findEntry(root.entries, "vanishes").reason, vanished)
}

func TestCaptureBesideABusyWriter(t *testing.T) {
	x := newFixture(t, files{"still": "s"})
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			path := x.abs(fmt.Sprintf("d%d/f", i%3))
			err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, make([]byte, i%7*9000), 0o644),
				os.RemoveAll(x.abs(fmt.Sprint("d", i%5))))
			if err != nil {
				t.Error(err)
			}
		}
	})
	defer writer.Wait()
	defer stop()
	for range 25 {
		must(Lookup(x.store, x.snap().Files, "still"))(t)
	}
	stop()
	writer.Wait()
	equal(t, "tree", x.snap().Files.Tree.String(), x.home.GitTree(x.Root))
	x.home.Fsck(x.store.Dir())
}

func TestStoppedCaptureKeepsItsProgress(t *testing.T) {
	x := newFixture(t, numbered("f%d", 100))
	settle()
	ctx, stop := context.WithCancel(t.Context())
	x.Progress = func(stage string, _, _ int64) {
		if stage == "storing" {
			stop()
		}
	}
	b := x.store.NewBatch()
	_, err := x.Capture(ctx, b, CaptureOptions{})
	equal(t, "stopped", errors.Is(err, context.Canceled), true)
	b.Discard()
	x.Progress = nil

	r := &reader{Workspace: x.Workspace, batch: x.store.NewBatch()}
	check(t, r.resume())
	equal(t, "some files are known", len(r.known) > 0, true)
	for path, e := range r.known {
		equal(t, "adopted "+path, r.batch.Has(e.id), true)
	}
	r.batch.Discard()

	equal(t, "tree", x.snap().Files.Tree.String(), x.home.GitTree(x.Root))
	_, err = lstat(filepath.Join(x.CacheDir, partialFile))
	equal(t, "partial cache gone", isGone(err), true)
	equalList(t, "kept packs", must(filepath.Glob(filepath.Join(x.store.Dir(), "objects", "pack", "*.keep")))(t))
	x.home.Fsck(x.store.Dir())
}

func TestScanOfDirtyFoldersBelievesTheRest(t *testing.T) {
	x := newFixture(t, files{"a/f": "1", "b/c/f": "1", "b/x.log": "1"})
	x.snap()
	captureDirty := func(dirty ...string) Files {
		b, cache := x.store.NewBatch(), x.loadCache()
		r := &reader{Workspace: x.Workspace, batch: b, held: newHoldings(x.store, cache, x.options())}
		c := must(x.capture(t.Context(), cache, Changes{Folders: dirty}.suspects(), r, CaptureOptions{}))(t)
		x.publish(b, c.Files)
		check(t, c.Save(""))
		return c.Files
	}
	x.write(files{"a/f": "2", "b/c/f": "2"})
	got := captureDirty("a")
	equal(t, "dirty", must(Lookup(x.store, got, "a/f"))(t).ID, blobID("2"))
	equal(t, "believed", must(Lookup(x.store, got, "b/c/f"))(t).ID, blobID("1"))

	x.write(files{gitignoreName: "*.log"})
	equal(t, "new rules reach clean folders", captureDirty(""), x.cold())
}
