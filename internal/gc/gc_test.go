package gc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

type fixture struct {
	*testing.T
	home  *testutil.Home
	store *snapshot.Store
	path  writepath.Path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func setup(t *testing.T) fixture {
	f := fixture{T: t, home: testutil.NewHome(t)}
	f.path = writepath.Of(must(session.Open(f.home.Mkdir("store"))))
	f.store = must(f.path.Init())
	t.Cleanup(func() { _ = f.store.Close() })
	return f
}

// record adds a snapshot of one file, creating the session if needed.
func (f fixture) record(state snapshot.State, from snapshot.Snapshot, at time.Time, name, content string) snapshot.Snapshot {
	w, err := f.store.Lock(f.Context(), state.ID, nil)
	if errors.Is(err, snapshot.ErrNotFound) {
		state.CreatedAt = at
		w, err = f.store.Create(f.Context(), state, from, nil)
	}
	f.ok(err)
	defer w.Close()
	tree := must(w.Batch().Tree([]repo.TreeEntry{{Name: name, Mode: repo.ModeFile, ID: must(w.Batch().Blob([]byte(content)))}}))
	snap := must(w.Stage(snapshot.Facts{Kind: snapshot.Manual, At: at}, snapshot.Files{Tree: tree}))
	f.ok(w.Publish(f.Context()))
	return snap
}

func (f fixture) add(id string, at time.Time, name, content string) snapshot.Snapshot {
	return f.record(snapshot.State{ID: id}, snapshot.Snapshot{}, at, name, content)
}

func (f fixture) holds(content string) bool {
	return strings.Contains(f.home.Git(f.store.Repo().Dir(), "cat-file", "--batch-all-objects", "--batch"), content)
}

func daysAgo(n int) time.Time { return time.Now().AddDate(0, 0, -n) }

func TestFamiliesExpireTogetherAndUseSinceThePlanCounts(t *testing.T) {
	f := setup(t)
	for id, c := range map[string]struct {
		parent string
		age    int
	}{"old": {"", 9}, "old-child": {"old", 9}, "parent": {"", 9}, "young-child": {"parent", 1}, "sibling": {"parent", 9}, "revived": {"", 9}} {
		f.record(snapshot.State{ID: id, ParentID: c.parent}, snapshot.Snapshot{}, daysAgo(c.age), "a", "text of "+id+".")
	}
	plan := must(PlanExpiry(t.Context(), f.store, daysAgo(5), false))
	f.add("revived", daysAgo(0), "a", "again")
	f.add("never-listed", daysAgo(9), "a", "came after the question")
	f.ok(plan.Apply(t.Context(), f.path))
	if got, want := must(f.store.Sessions()), []string{"never-listed", "parent", "revived", "sibling", "young-child"}; !slices.Equal(got, want) || len(plan.Sessions) != 2 {
		t.Errorf("left %q after dropping %d, want %q", got, len(plan.Sessions), want)
	}
	if f.holds("text of old") || !f.holds("text of revived") {
		t.Error("the wrong objects went")
	}
}

func TestPurgeClearsCheckpointsAndWhatAKilledGitLeft(t *testing.T) {
	f := setup(t)
	f.add("s", daysAgo(0), "key", "first secret")
	b := f.store.Repo().NewBatch()
	must(b.Blob([]byte("second secret")))
	f.ok(b.Checkpoint("capture"))
	b.Discard()
	packs := filepath.Join(f.store.Repo().Dir(), "objects", "pack")
	testutil.WriteFiles(t, packs, map[string]string{"tmp_pack_abc": "secret", ".tmp-2000000000-pack-abc.pack": "secret"})

	f.ok(must(PlanPurge(t.Context(), f.store, []string{"key"})).Apply(t.Context(), f.path))
	if left := must(filepath.Glob(filepath.Join(packs, "*tmp*"))); f.holds("secret") || len(left) > 0 {
		t.Errorf("the secret is still there, or in %q", left)
	}
}

// A lock on the last branch stops each deletion after its first group of refs.
func TestADeletionThatWasCutOffIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(fixture) error{
		"purge": func(f fixture) error {
			return must(PlanPurge(f.Context(), f.store, []string{"key"})).Apply(f.Context(), f.path)
		},
		"keep chat": func(f fixture) error {
			return must(PlanExpiry(f.Context(), f.store, daysAgo(5), true)).Apply(f.Context(), f.path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			root := f.add("a", daysAgo(9), "other", "shared")
			f.add("a", daysAgo(9), "key", "the secret")
			for i := range refsAtOnce {
				f.record(snapshot.State{ID: fmt.Sprintf("f%02d", i)}, root, daysAgo(9), "other", "a fork's")
			}
			last := fmt.Sprintf("f%02d", refsAtOnce-1)
			lock := filepath.Join(f.store.Repo().Dir(), "refs", "heads", "session", last+".lock")
			f.ok(os.WriteFile(lock, nil, 0o600))
			if err := run(f); err == nil || !f.holds("the secret") || must(f.store.Tip(last)).Parent == must(f.store.Tip("a")).Parent {
				t.Fatalf("it was not cut off halfway: %v", err)
			}
			f.ok(os.Remove(lock))
			f.ok(run(f))
			if f.holds("the secret") || must(f.store.Tip(last)).Parent != must(f.store.Tip("a")).Parent {
				t.Error("the secret is left, or the forks have come apart")
			}
			f.home.Fsck(f.store.Repo().Dir())
		})
	}
}

func TestRecordingGoesOnBesideCompress(t *testing.T) {
	f := setup(t)
	f.add("s", daysAgo(0), "a", "start")
	writer := must(dirOf(f.store).Lock(t.Context(), disk.Shared)) // as in a long capture
	defer writer.Release()
	done := make(chan error)
	go func() {
		var err error
		for range 5 {
			err = errors.Join(err, Compress(t.Context(), f.store, f.path))
		}
		done <- err
	}()
	for n := 1; ; n++ {
		tip := f.add("s", daysAgo(0), "a", fmt.Sprint(n))
		select {
		case err := <-done:
			if f.ok(err); tip.Number != n {
				t.Errorf("%d of %d snapshots are there", tip.Number, n)
			}
			f.home.Fsck(f.store.Repo().Dir())
			return
		default:
		}
	}
}

func TestPhrasesAreFoundHoweverAToolQuotesThem(t *testing.T) {
	p := newPhrases()
	p.learn([]byte("\uFEFFuser = \"somebody-long\"\r\n\r\n\ttoken: <abc123def456>\r\nend\r\nlast line, unended"))
	for text, want := range map[string]bool{
		`{"text":"     1\tuser = \"somebody-long\"\n"}`: true,
		`{"text":"token: \u003cabc123def456\u003e"}`:    true,
		`last line, unended`:                            true,
		`{"text":"user = \"somebody\", token: end"}`:    false,
	} {
		if got := p.appearIn([]byte(text)); got != want {
			t.Errorf("in %s: %t", text, got)
		}
	}
}
