package verify_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/verify"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// fixture is a session "a" of three turns. Turn N writes N to dir/n, and turn 2 adds dir/kept.
type fixture struct {
	*testing.T
	home        *testutil.Home
	root, store string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	home := testutil.NewHome(t)
	f := &fixture{T: t, home: home, root: home.Mkdir("work"), store: filepath.Join(home.Temp, "store")}
	_, err := f.open().Create(t.Context(), session.Options{ID: "a", Workspace: f.root})
	f.must(err)
	f.turn(map[string]string{"dir/n": "1"})
	f.turn(map[string]string{"dir/n": "2", "dir/kept": "kept"})
	f.turn(map[string]string{"dir/n": "3"})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// open sees the store afresh, as a new process would.
func (f *fixture) open() *session.Store {
	store, err := session.Open(f.store)
	f.must(err)
	f.Cleanup(func() { _ = store.Close() })
	return store
}

func (f *fixture) snapshots() *snapshot.Store {
	snapshots, err := f.open().Snapshots()
	f.must(err)
	return snapshots
}

func (f *fixture) session() *session.Session {
	f.Helper()
	s, err := f.open().Get(f.Context(), "a")
	f.must(err)
	return s
}

func (f *fixture) turn(files map[string]string) snapshot.Snapshot {
	f.Helper()
	turn, err := f.session().Begin(f.Context(), session.Input{Prompt: "write " + files["dir/n"]})
	f.must(err)
	testutil.WriteFiles(f, f.root, files)
	snap, err := turn.End(f.Context(), session.Outcome{Reply: "done"})
	f.must(err)
	return snap
}

func (f *fixture) git(args ...string) string { return f.home.Git(f.store, args...) }

// loosePath unpacks the store, so that single objects can be harmed.
func (f *fixture) loosePath(rev string) string {
	id := f.git("rev-parse", rev)
	packs, _ := filepath.Glob(filepath.Join(f.store, "objects/pack/*.pack"))
	for _, pack := range packs {
		data, err := os.ReadFile(pack)
		f.must(err)
		f.must(os.Remove(pack))
		f.must(os.Remove(strings.TrimSuffix(pack, "pack") + "idx"))
		cmd := f.home.Command(f.store, "git", "unpack-objects", "-q")
		cmd.Stdin = bytes.NewReader(data)
		f.home.MustRun(cmd)
	}
	path := filepath.Join(f.store, "objects", id[:2], id[2:])
	f.must(os.Chmod(path, 0o600))
	return path
}

func (f *fixture) empty(rev string) { f.must(os.Truncate(f.loosePath(rev), 0)) }

func (f *fixture) check() verify.Report {
	f.Helper()
	report, err := verify.Store(f.Context(), f.snapshots(), nil)
	f.must(err)
	return report
}

func (f *fixture) repair() verify.Repaired {
	f.Helper()
	result, err := verify.Repair(f.Context(), f.open(), nil)
	f.must(err)
	return result
}

func (f *fixture) wantProblem(kind verify.Kind, path string, turns ...int) {
	f.Helper()
	report := f.check()
	if !slices.ContainsFunc(report.Problems, func(p verify.Problem) bool { return p.Kind == kind && strings.HasPrefix(p.Path, path) }) {
		f.Fatalf("no %s problem at %q in %+v", kind, path, report.Problems)
	}
	if len(turns) > 0 && (len(report.Affected) != 1 || !slices.Equal(report.Affected[0].Turns, turns)) {
		f.Fatalf("affected: %+v, want turns %v", report.Affected, turns)
	}
}

// wantHealed repairs, and expects a clean store whose tip is at this turn.
func (f *fixture) wantHealed(turn int) {
	f.Helper()
	if result := f.repair(); len(result.Problems) > 0 || len(result.Found) == 0 {
		f.Fatalf("after the repair: %+v", result)
	}
	f.home.Fsck(f.store)
	if next := f.turn(map[string]string{"dir/n": "next"}); next.Turn() != turn+1 {
		f.Fatalf("the next turn is %d, want %d", next.Turn(), turn+1)
	}
	f.git("gc", "--quiet")
	f.home.Fsck(f.store)
}

// wantWholeTip has stock git read every object of the newest snapshot.
func (f *fixture) wantWholeTip() {
	f.Helper()
	f.git("archive", "--output", filepath.Join(f.home.Temp, "tip.tar"), "session/a")
}

func TestWholeStore(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		if r := f.check(); len(r.Problems) > 0 || r.Sessions != 1 || r.Snapshots != 4 {
			t.Fatalf("%+v", r)
		}
		f.git("gc", "--quiet")
	}
	if r := f.repair(); len(r.Steps) > 0 || r.SetAside != "" {
		t.Fatalf("%+v", r)
	}
}

func TestHealsFromTheWorkspace(t *testing.T) {
	for path, turns := range map[string][]int{"workspace/dir/kept": {2, 3}, "workspace/dir": {3}, "manifest.json": {0, 1, 2, 3}} {
		t.Run(path, func(t *testing.T) {
			f := newFixture(t)
			f.empty("session/a:" + path)
			f.wantProblem(verify.Object, path, turns...)
			f.wantHealed(3)
		})
	}
}

func TestHealsBelowALostTree(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{"workspace/dir/n", "workspace/dir", "workspace"} {
		f.must(os.Remove(f.loosePath("session/a:" + path)))
	}
	f.wantHealed(3)
}

func TestDamagedRef(t *testing.T) {
	const ref = "refs/heads/session/a"
	for name, c := range map[string]struct {
		harm func(*fixture)
		turn int
	}{
		"emptied": {func(f *fixture) { f.must(os.Truncate(filepath.Join(f.store, ref), 0)) }, 3},
		"removed": {func(f *fixture) { f.must(os.Remove(filepath.Join(f.store, ref))) }, 3},
		"emptied, with no log": {func(f *fixture) {
			f.must(os.Truncate(filepath.Join(f.store, ref), 0))
			f.must(os.RemoveAll(filepath.Join(f.store, "logs")))
		}, 3},
		"packed and garbled": {func(f *fixture) {
			f.git("pack-refs", "--all")
			data, err := os.ReadFile(filepath.Join(f.store, "packed-refs"))
			f.must(err)
			f.must(os.WriteFile(filepath.Join(f.store, "packed-refs"), data[:len(data)-30], 0o600))
		}, 3},
		"commit emptied":       {func(f *fixture) { f.empty(ref) }, 2},
		"session.json emptied": {func(f *fixture) { f.empty(ref + ":session.json") }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.harm(f)
			f.wantProblem(verify.Ref, ref)
			f.wantHealed(c.turn)
		})
	}
}

func TestSessionWithADamagedRefCanBeDeleted(t *testing.T) {
	f := newFixture(t)
	f.must(os.Truncate(filepath.Join(f.store, layout.Ref("a")), 0))
	f.must(f.open().Delete(t.Context(), "a", session.DeleteOptions{}))
	if r := f.check(); len(r.Problems) > 0 || r.Sessions != 0 {
		t.Fatalf("%+v", r)
	}
	f.home.Fsck(f.store)
}

func TestLostIndexes(t *testing.T) {
	f := newFixture(t)
	indexes, _ := filepath.Glob(filepath.Join(f.store, "objects/pack/*.idx"))
	f.must(os.Truncate(indexes[0], 100))
	for _, index := range indexes[1:] {
		f.must(os.Remove(index))
	}
	f.wantProblem(verify.File, "objects/pack/")
	f.wantHealed(3)
}

func TestBadLineInTheLiveJournal(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{"first", "second", "third"} {
		_, err := f.session().Append(t.Context(), journal.NewMessage(journal.Message{Role: journal.User, Text: text}))
		f.must(err)
	}
	path := layout.Store(f.store).LiveJournal("a")
	data, err := os.ReadFile(path)
	f.must(err)
	data = bytes.Replace(data, []byte(`"second"`), []byte(`"second`), 1)
	f.must(os.WriteFile(path, data, 0o600))
	f.wantProblem(verify.LiveJournal, "")
	f.wantHealed(3)
	if got := f.conversation(); !strings.Contains(got, "done,first,third,write next") {
		t.Errorf("the conversation is %s", got)
	}
	kept, _ := filepath.Glob(filepath.Join(f.store, "set-aside/*/live/a.jsonl"))
	if aside, _ := os.ReadFile(strings.Join(kept, "")); !bytes.Equal(aside, data) {
		t.Errorf("set aside: %q", aside)
	}
}

func (f *fixture) conversation() string {
	f.Helper()
	snapshots := f.snapshots()
	tip, err := snapshots.Tip("a")
	f.must(err)
	path, err := snapshots.Path(tip)
	f.must(err)
	var texts []string
	for _, m := range journal.BuildContext(path).Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, ",")
}

func TestNewSnapshotsDoWithoutALostFile(t *testing.T) {
	f := newFixture(t)
	f.empty("session/a:workspace/dir/kept")
	f.must(os.Remove(filepath.Join(f.root, "dir/kept")))
	if r := f.repair(); len(r.Problems) != 1 || !slices.Equal(r.Affected[0].Turns, []int{2, 3}) {
		t.Fatalf("%+v", r)
	}
	f.wantWholeTip()
	if again := f.repair(); len(again.Steps) > 0 {
		t.Fatalf("a second repair did %q", again.Steps)
	}
	f.turn(map[string]string{"dir/kept": "kept"})
	f.home.Fsck(f.store)
}

func TestNewSnapshotsDoWithoutLostEntries(t *testing.T) {
	f := newFixture(t)
	segments := strings.Fields(f.git("ls-tree", "-r", "--name-only", "session/a", "journal"))
	f.empty("session/a:" + segments[1])
	f.wantProblem(verify.Object, "journal/", 2, 3)
	f.repair()
	f.turn(map[string]string{"dir/n": "4"})
	f.wantWholeTip()
	if got := f.conversation(); got != "write 1,done,write 3,done,write 4,done" {
		t.Errorf("the conversation is %s", got)
	}
	f.wantProblem(verify.Object, "journal/", 2, 3)
}

func TestNewSnapshotsDoWithoutALostTranscript(t *testing.T) {
	f := newFixture(t)
	f.must(f.session().Record(t.Context(), func(tx *session.Tx) error {
		f.must(tx.Writer().SetNative(snapshot.Native{Agent: "pi", ID: "x"}))
		return tx.Writer().AppendNative([]byte("{}\n"))
	}))
	f.empty("session/a:native/0001/0000/00/000000000000.jsonl")
	f.wantProblem(verify.Object, "native/0001", 3)
	f.repair()
	f.turn(map[string]string{"dir/n": "4"})
	f.wantWholeTip()
	f.wantProblem(verify.Object, "native/0001", 3)
}

func TestLostCommitInTheMiddle(t *testing.T) {
	f := newFixture(t)
	f.empty("session/a^")
	f.wantProblem(verify.Object, "", 0, 1, 2)
}

// Each object of these histories matches its id, as those that a pull fetches do.
func TestHistoryThatNoRefReaches(t *testing.T) {
	for path, c := range map[string]struct {
		content string
		kind    verify.Kind
	}{
		"manifest.json":                      {`{"empty_folders":["../out"]}`, verify.Manifest},
		"session.json":                       {`{`, verify.Snapshot},
		"journal/0000/00/000000000001.jsonl": {"not JSON\n", verify.Journal},
	} {
		t.Run(path, func(t *testing.T) {
			f := newFixture(t)
			testutil.WriteFiles(t, f.home.Temp, map[string]string{"content": c.content})
			f.git("read-tree", "session/a")
			f.git("update-index", "--cacheinfo", "100644,"+f.git("hash-object", "-w", "../content")+","+path)
			commit, err := repo.ParseID(f.git("commit-tree", "-p", "session/a", "-m", "x", f.git("write-tree")))
			f.must(err)
			checker := verify.NewChecker(f.snapshots())
			affected, err := checker.History(t.Context(), "a", commit)
			f.must(err)
			if found := checker.Problems(); len(found) != 1 || found[0].Kind != c.kind || !slices.Equal(affected.Snapshots, []repo.ID{commit}) {
				t.Fatalf("%+v, %+v", found, affected)
			}
		})
	}
}

// Wherever a bit flips in a pack or an index, verify sees it and the session goes on.
func TestFlippedBits(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
			if seed%2 == 0 {
				f.git("gc", "--quiet")
			}
			files, _ := filepath.Glob(filepath.Join(f.store, "objects/pack/*."+[]string{"idx", "pack", "pack"}[seed%3]))
			file := files[random.IntN(len(files))]
			data, err := os.ReadFile(file)
			f.must(err)
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			f.must(os.Chmod(file, 0o600))
			f.must(os.WriteFile(file, data, 0o600))
			f.wantProblem(verify.File, "objects/pack/")

			result := f.repair()
			if aside, _ := os.ReadFile(filepath.Join(result.SetAside, "objects/pack", filepath.Base(file))); !bytes.Equal(aside, data) {
				t.Errorf("%s is not set aside", file)
			}
			if len(result.Problems) == 0 {
				f.home.Fsck(f.store)
			}
			// Git gc stores each session.json as a change to another, so one bit can take them all.
			if slices.ContainsFunc(result.Problems, func(p verify.Problem) bool { return strings.HasSuffix(p.Message, "no earlier one is left") }) {
				f.must(f.open().Delete(t.Context(), "a", session.DeleteOptions{}))
				_, err := f.open().Create(t.Context(), session.Options{ID: "a", Workspace: f.root})
				f.must(err)
			}
			f.turn(map[string]string{"dir/n": "next"})
			f.wantWholeTip()
			if got := f.conversation(); !strings.HasSuffix(got, "write next,done") {
				t.Errorf("the conversation is %s", got)
			}
		})
	}
}
