package repo

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestBatchFromManyGoroutines(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	sizes := []int{0, 15, 16, 3000, flushSize - 100, flushSize + 1, smallObject, smallObject + 1, 3 * smallObject}
	var steps []func() error
	for i := range 3 * len(sizes) {
		steps = append(steps, func() error {
			data := noise(byte(i/len(sizes)%2), sizes[i%len(sizes)])
			id, err := b.Stream(bytes.NewReader(data), int64(len(data)))
			if i == len(sizes) {
				err = firstError(err, b.Checkpoint("key"))
			}
			back, readErr := b.Repo().Blob(id)
			if err = firstError(err, readErr); err == nil && !bytes.Equal(back, data) {
				err = fmt.Errorf("blob %d reads back wrong", i)
			}
			return err
		})
	}
	check(t, together(steps...))
	check(t, b.Publish(t.Context()))
	f.fsck()
	f.wantTidy()
	const readme, sharedEmpty = 3, 1
	equal(t, strings.Contains(f.git("count-objects", "-v"), fmt.Sprintf("in-pack: %d\n", readme+2*len(sizes)-sharedEmpty)), true)
}

func TestABadReaderLeavesTheBatchUsable(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	for _, size := range []int64{10, 2 * smallObject} {
		for _, stated := range []int64{size - 1, size + 1} {
			_, err := b.Stream(bytes.NewReader(make([]byte, size)), stated)
			wantError(t, err, errWrongSize)
		}
		_, err := b.Stream(iotest.ErrReader(os.ErrInvalid), size)
		wantError(t, err, os.ErrInvalid)
	}
	check(t, b.Publish(t.Context(), RefUpdate{Name: branch, New: stage(b, ID{}, "text")}))
	f.fsck()
	f.wantTidy()
}

func TestDiscardLeavesNothing(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	id := must(b.Blob(noise(1, 2*flushSize)))
	equal(t, b.Repo().Has(id), true)
	equal(t, f.Has(id), false)
	b.Discard()
	equal(t, b.Repo().Has(id), false)
	f.wantTidy()
}

func TestACheckpointOutlivesItsBatchAndGc(t *testing.T) {
	f := newFixture(t)
	checkpoint := func(key string) ID {
		b := f.NewBatch()
		defer b.Discard()
		id := must(b.Blob([]byte(key)))
		check(t, b.Checkpoint(key))
		return id
	}
	mine, other := checkpoint("mine"), checkpoint("other")
	check(t, f.Consolidate(t.Context()))
	f.git("gc", "-q", "--prune=now")

	b := f.NewBatch()
	check(t, b.Adopt("mine"))
	equal(t, b.Has(mine), true)
	equal(t, b.Has(other), false)
	tip := stage(b, ID{}, "mine")
	check(t, b.Publish(t.Context(), RefUpdate{Name: branch, New: tip}))
	equal(t, len(f.glob(packFolder+"/*.keep")), 1)

	check(t, f.dropCheckpoints(t.Context()))
	f.git("gc", "-q", "--prune=now")
	equal(t, f.Has(other), false)
	f.reopen().wantFile(tip, "mine")
	f.wantTidy()
}

func TestOnlyDeadWritersAreSweptUp(t *testing.T) {
	f := newFixture(t)
	live := f.NewBatch()
	text := string(noise(1, 2*flushSize))
	tip := stage(live, ID{}, text)
	f.write(tempFolder+"/"+tempPrefix+"dead", "half a pack")
	f.record("refs/heads/other", "x")
	check(t, f.Consolidate(t.Context()))
	check(t, live.Publish(t.Context(), RefUpdate{Name: branch, New: tip}))
	f.wantFile(tip, text)
	f.wantTidy()

	users := strings.TrimSuffix(f.glob(packFolder + "/*.idx")[0], "idx") + "keep"
	check(t, os.WriteFile(users, nil, 0o600))
	f.write(tempFolder+"/notes", "not ours")
	check(t, f.Consolidate(t.Context()))
	equal(t, exists(users) && exists(f.path(tempFolder+"/notes")), true)
}

func TestConsolidateKeepsPacksFewAndLeavesLargeOnes(t *testing.T) {
	f := newFixture(t)
	f.record(branch, string(noise(1, smallObject)))
	large := slices.MaxFunc(f.glob(packFolder+"/*.pack"), func(a, b string) int {
		return int(must(os.Stat(a)).Size() - must(os.Stat(b)).Size())
	})
	for i := 0; !f.NeedsConsolidation(); i++ {
		f.record(branch, version(i%5))
	}
	objects := f.git("cat-file", "--batch-all-objects", "--batch-check")
	f.git("multi-pack-index", "write")
	check(t, f.Consolidate(t.Context()))
	equal(t, len(f.glob(packFolder+"/*.pack")), 2)
	equal(t, exists(large), true)
	equal(t, f.git("cat-file", "--batch-all-objects", "--batch-check"), objects)
	f.fsck()
	f.wantTidy()
}

func TestConsolidateRebuildsALostIndex(t *testing.T) {
	f := newFixture(t)
	for i := range 5 {
		f.record(branch, version(i))
	}
	f.git("repack", "-adfq")
	path := f.glob(packFolder + "/*.idx")[0]
	want := must(os.ReadFile(path))
	check(t, os.Remove(path))
	check(t, f.Consolidate(t.Context()))
	equal(t, bytes.Equal(must(os.ReadFile(path)), want), true)
}
