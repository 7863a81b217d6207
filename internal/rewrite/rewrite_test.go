package rewrite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// turns is enough to fill a folder of segments.
const turns = 40

// fixture has the session "s" and its fork "f", whose transcripts mention a SECRET.
type fixture struct {
	*testing.T
	home  *testutil.Home
	store *snapshot.Store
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
	f.store = must(snapshot.Init(f.home.Mkdir("store")))
	t.Cleanup(func() { _ = f.store.Close() })
	random := rand.New(rand.NewPCG(1, 2))
	w := must(f.store.Create(t.Context(), snapshot.State{ID: "s"}, snapshot.Snapshot{}, nil))
	f.ok(w.SetNative(snapshot.Native{Agent: "pi", ID: "n"}))
	for i := range turns {
		text := fmt.Sprint("line ", i, strings.Repeat(" SECRET", min(i, random.IntN(3))), "\n")
		must(w.Add(journal.NewMessage(journal.Message{Role: journal.User, Text: text})))
		f.ok(w.AppendNative([]byte(text + text)))
		tree := must(w.Batch().Tree([]repo.TreeEntry{{Name: "a", Mode: repo.ModeFile, ID: must(w.Batch().Blob([]byte{byte(i / 10)}))}}))
		must(w.Stage(snapshot.Facts{Kind: snapshot.Manual, Description: text}, snapshot.Files{Tree: tree}))
	}
	f.ok(w.Publish(t.Context()))
	w.Close()

	// The fork's transcript ends between the two lines of a segment.
	cut := must(f.store.At(must(f.store.Tip("s")), turns-3))
	state := cut.Session
	state.ID, state.Native.Size = "f", state.Native.Size-int64(len(cut.Description))
	w = must(f.store.Create(t.Context(), state, cut, nil))
	must(w.Stage(snapshot.Facts{Kind: snapshot.Fork}, snapshot.Files{}))
	f.ok(w.Publish(t.Context()))
	w.Close()
	return f
}

// apply rewrites sessions with one rewriter, and keeps the results under refs of their own.
func (f fixture) apply(rules Rules, sessions ...string) (tips []repo.ID) {
	b := f.store.Repo().NewBatch()
	defer b.Discard()
	w := New(f.store, b, rules)
	for _, id := range sessions {
		tip := must(w.History(f.Context(), must(f.store.Repo().Ref(layout.Ref(id)))))
		f.ok(b.Publish(f.Context(), repo.RefUpdate{Name: "refs/heads/" + journal.NewID(), New: tip}))
		tips = append(tips, tip)
	}
	return tips
}

func (f fixture) native(snap snapshot.Snapshot) string {
	var out strings.Builder
	f.ok(f.store.WriteNative(&out, snap, 0))
	return out.String()
}

func masking(mask string, calls *int) Rules {
	filter := func(data []byte) ([]byte, error) {
		*calls++
		return bytes.ReplaceAll(data, []byte("SECRET"), []byte(mask)), nil
	}
	return Rules{Journal: filter, Native: filter, Session: filter, Message: strings.NewReplacer("SECRET", mask).Replace}
}

func TestEverySnapshotReadsAsItsOriginalWithTheChange(t *testing.T) {
	f := setup(t)
	for _, mask := range []string{"x", "a much longer mask"} {
		for i, tip := range f.apply(masking(mask, new(int)), "s", "f") {
			old := must(f.store.Tip([]string{"s", "f"}[i]))
			for snap, err := range f.store.History(must(f.store.Read(tip))) {
				f.ok(err)
				was := must(f.store.At(old, snap.Number))
				if got, want := f.native(snap), strings.ReplaceAll(f.native(was), "SECRET", mask); got != want || snap.ID != was.ID || !snap.At.Equal(was.At) {
					t.Fatalf("snapshot %d is %s with %q, want %s with %q", snap.Number, snap.ID, got, was.ID, want)
				}
				if first := snap.Number == 0; first != (snap.Commit == was.Commit) && (first || strings.Contains(f.native(was), "SECRET")) {
					t.Errorf("snapshot %d went from %s to %s", snap.Number, was.Commit, snap.Commit)
				}
				if len(must(f.store.Path(snap))) != len(must(f.store.Path(was))) {
					t.Errorf("snapshot %d lost entries", snap.Number)
				}
			}
			if log := f.home.Git(f.store.Repo().Dir(), "log", "-p", tip.String()); strings.Contains(log, "SECRET") || !strings.Contains(log, " "+mask) {
				t.Errorf("git log shows %s", log)
			}
		}
	}
	f.home.Fsck(f.store.Repo().Dir())
}

func TestResultsRepeatAndForksStayJoined(t *testing.T) {
	f := setup(t)
	calls := 0
	together := f.apply(masking("x", &calls), "s", "f")
	// Two segments and session.json for each turn; session.json and half a segment for the fork.
	if want := 3*turns + 2; calls != want {
		t.Errorf("the rules ran %d times, want %d", calls, want)
	}
	if alone := f.apply(masking("x", &calls), "f"); alone[0] != together[1] {
		t.Errorf("the fork is %s alone, and %s after its source", alone[0], together[1])
	}
	if cut := must(f.store.At(must(f.store.Read(together[0])), turns-3)); must(f.store.Read(together[1])).Parent != cut.Commit {
		t.Error("the fork no longer hangs on its source")
	}
	if same := f.apply(masking("SECRET", &calls), "s"); same[0] != must(f.store.Tip("s")).Commit {
		t.Error("rules that change nothing gave new commits")
	}
}

func TestUnknownFieldsSurviveAndDroppedFilesAreNotCarried(t *testing.T) {
	f := setup(t)
	old := must(f.store.Tip("f"))
	later := f.apply(Rules{Session: func(data []byte) ([]byte, error) { return sjson.SetBytes(data, "session.native.later", 7) }}, "f")
	f.ok(f.store.Repo().UpdateRef(t.Context(), repo.RefUpdate{Name: layout.Ref("f"), Old: old.Commit, New: later[0]}))

	asked, rules := 0, masking("x", new(int))
	rules.Files = func(snapshot.Files) (snapshot.Files, error) { asked++; return snapshot.Files{}, nil }
	tip := must(f.store.Read(f.apply(rules, "f")[0]))
	text := f.home.Git(f.store.Repo().Dir(), "show", tip.Commit.String()+":session.json")
	if !old.Carried || tip.Carried || !tip.Files.IsZero() || !tip.Session.Native.Sealed || gjson.Get(text, "session.native.later").Int() != 7 {
		t.Errorf("session.json is %s", text)
	}
	if asked != turns/10 {
		t.Errorf("asked about files %d times, for %d distinct ones", asked, turns/10)
	}
}
