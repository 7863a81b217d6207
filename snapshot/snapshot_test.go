package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// fixture is a store with the session "s", locked for writing.
type fixture struct {
	testing.TB
	home  *testutil.Home
	store *Store
	w     *Writer
}

func setup(t testing.TB) *fixture {
	f := &fixture{TB: t, home: testutil.NewHome(t)}
	var err error
	f.store, err = Init(f.home.Mkdir("store"))
	f.ok(err)
	f.w, err = f.store.Create(t.Context(), State{ID: "s"}, Snapshot{}, nil)
	f.ok(err)
	t.Cleanup(func() { f.w.Close(); _ = f.store.Close() })
	f.stage(Facts{Kind: Start}, "0")
	return f
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) add(entries ...journal.Entry) {
	f.Helper()
	_, err := f.w.Add(entries...)
	f.ok(err)
}

// stage takes a snapshot whose one file has this content, or that looks at no files.
func (f *fixture) stage(facts Facts, content string) Snapshot {
	f.Helper()
	var files Files
	if content != "" {
		blob, err := f.w.Batch().Blob([]byte(content))
		f.ok(err)
		files.Tree, err = f.w.Batch().Tree([]repo.TreeEntry{{Name: "a", Mode: repo.ModeFile, ID: blob}})
		f.ok(err)
	}
	snap, err := f.w.Stage(facts, files)
	f.ok(err)
	return snap
}

func say(role journal.Role, text string) journal.Entry {
	return journal.NewMessage(journal.Message{Role: role, Text: text})
}

func (f *fixture) begin(prompt string) {
	f.add(journal.Entry{Type: journal.TypeTurnStart}, say(journal.User, prompt))
}

func (f *fixture) end(status journal.Status, content string) Snapshot {
	f.add(journal.Entry{Type: journal.TypeTurnEnd, Status: status})
	return f.stage(Facts{Kind: Delta, Complete: true}, content)
}

func (f *fixture) publish() Branch {
	f.Helper()
	f.ok(f.w.Publish(f.Context()))
	b, err := f.store.Load("s")
	f.ok(err)
	return b
}

// joined concatenates the files under a folder of a commit, as stock git lists them.
func (f *fixture) joined(snap Snapshot, folder string) []byte {
	dir := f.home.Mkdir("archive-" + snap.ID + filepath.Base(folder))
	f.home.MustRun(f.home.Command(dir, "sh", "-ec", `git --git-dir "$1" archive "$2" | tar x; find . -name '*.jsonl' | LC_ALL=C sort | xargs cat >all`,
		"sh", f.store.Repo().Dir(), snap.Commit.String()+":"+folder))
	data, err := os.ReadFile(filepath.Join(dir, "all"))
	f.ok(err)
	return data
}

func TestRevisions(t *testing.T) {
	f := setup(t)
	want := map[string]Snapshot{"@0": f.w.Branch().Tip}
	want["@1^"] = want["@0"]
	f.begin("one")
	want["@1.1"] = f.stage(Facts{Kind: Step}, "1a")
	want["@1.2"], want["@1.2^"] = f.stage(Facts{Kind: Step}, "1b"), want["@1.1"]
	delta := f.end(journal.Completed, "1")
	want["mine"] = f.stage(Facts{Kind: Manual, Name: "mine"}, "edited")
	f.add(say(journal.Assistant, "late"))
	want["@2^"] = f.stage(Facts{Kind: Supplement}, "")
	want["s@1"] = Snapshot{Commit: want["@2^"].Commit, Files: delta.Files}
	for n := 2; n <= 40; n++ {
		f.begin("more")
		want[fmt.Sprint("@", n)] = f.end(journal.Completed, fmt.Sprint(n))
	}
	want["s"], want[""], want[strings.ToUpper(delta.Commit.Short())] = want["@40"], want["@40"], delta
	f.publish()
	for rev, snap := range want {
		got, err := f.store.Resolve(rev, "s")
		if err != nil || got.Session != "s" || got.Snapshot.Commit != snap.Commit || got.Snapshot.Files != snap.Files {
			t.Errorf("%q is %s (%v), want %s", rev, got.Snapshot.Commit, err, snap.Commit)
		}
	}
	for rev, text := range map[string]string{
		"@41": "no turn 41 in session s (it has 40)", "@1.3": "no step 3 in turn 1 (it has 2)", "@0^": "nothing comes before",
		"@x": "not a revision", "@-1": "not a revision", "@1.0": "not a revision", "t@1": `no session "t"`, "../s": "no session",
	} {
		if _, err := f.store.Resolve(rev, "s"); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q gives %v, want %q", rev, err, text)
		}
	}
}

func TestTheResumePointFollowsTheConversationsPath(t *testing.T) {
	f := setup(t)
	check := func(complete, resume Snapshot) {
		t.Helper()
		b := f.publish()
		got, err := f.store.LatestComplete(b)
		if got.Commit != complete.Commit || errors.Is(err, ErrNotFound) != complete.Commit.IsZero() {
			t.Fatalf("the latest complete is number %d (%v), want %d", got.Number, err, complete.Number)
		}
		if got, err = f.store.ResumePoint(b); err != nil || got.Commit != resume.Commit {
			t.Fatalf("the resume point is number %d (%v), want %d", got.Number, err, resume.Number)
		}
	}
	baseline := f.w.Branch().Tip
	f.begin("fails")
	f.end(journal.Failed, "x")
	check(Snapshot{}, baseline)
	f.begin("two")
	two := f.end(journal.Completed, "2")
	edit := f.stage(Facts{Kind: Edit}, "mine")
	f.stage(Facts{Kind: Safety}, "unsure")
	check(two, edit)
	f.begin("three")
	three := f.end(journal.Completed, "3")
	check(three, three)
	f.add(journal.Entry{Type: journal.TypeLeaf, LeafID: two.Session.Leaf})
	f.begin("fails too")
	f.end(journal.Interrupted, "y")
	check(two, edit)

	// The agent drops the interrupted turn only after the user has edited a file.
	f.stage(Facts{Kind: Edit}, "mine too")
	f.add(journal.Entry{Type: journal.TypeLeaf, LeafID: two.Session.Leaf})
	check(two, f.stage(Facts{Kind: Meta}, "mine too"))
}

func TestSegmentsJoinToTheWhole(t *testing.T) {
	f := setup(t)
	f.ok(f.w.SetNative(Native{Agent: "a", ID: "n"}))
	var native []byte
	var early Snapshot
	for n := range 3*segmentsPerFolder + 1 {
		chunk := fmt.Appendf(nil, "line %d\r\n", n)
		f.begin(fmt.Sprint("turn ", n))
		if n == 50 {
			chunk = bytes.Repeat(chunk, segmentSize/len(chunk)+1)
			f.add(say(journal.Assistant, string(chunk)), say(journal.Assistant, "after"))
		}
		native = append(native, chunk...)
		f.ok(f.w.AppendNative(chunk))
		if snap := f.end(journal.Completed, ""); n == 50 {
			early = snap
		}
	}
	tip := f.publish().Tip
	var stored, read bytes.Buffer
	for e, err := range f.store.Journal(tip, 1) {
		f.ok(errors.Join(err, journal.Write(&stored, e)))
	}
	f.ok(f.store.WriteNative(&read, tip, 3))
	if !bytes.Equal(f.joined(tip, "journal"), stored.Bytes()) || !bytes.Equal(f.joined(tip, "native/0001"), native) || !bytes.Equal(read.Bytes(), native[3:]) {
		t.Error("the segments do not join to what was written")
	}
	if prompt, reply, err := f.store.TurnText(early); prompt != "turn 50" || reply != "after" || err != nil {
		t.Errorf("turn 50 reads %q, %.20q, %v", prompt, reply, err)
	}
	f.ok(f.w.SetNative(early.Session.Native))
	if err := f.w.AppendNative([]byte("x")); err == nil {
		t.Error("wrote into the middle of a stream")
	}
	f.home.Fsck(f.store.Repo().Dir())
}

func TestSegmentFoldersStaySmallAndInOrder(t *testing.T) {
	f := setup(t)
	b, count := f.w.Batch(), int64(segmentsPerFolder*foldersPerShard+2)
	var stream repo.ID
	for start := range count {
		var err error
		stream, err = f.w.packer.addSegment(b, stream, start, []byte("x"))
		f.ok(err)
	}
	all, err := segmentsFrom(b.Repo(), stream, 0)
	f.ok(err)
	last, err := b.Repo().Lookup(stream, "0001/00")
	f.ok(err)
	entries, err := b.Repo().Tree(last.ID)
	if int64(len(all)) != count || len(entries) != 2 || err != nil {
		t.Fatalf("%d segments, %d in the last folder, %v", len(all), len(entries), err)
	}
}

// rewriteTip replaces the tip by one with an edited session.json and a further file.
func (f *fixture) rewriteTip(old, replacement string) {
	tip, r := f.publish().Tip, f.store.Repo()
	f.w.Close()
	root, err := r.Tree(tip.Tree)
	f.ok(err)
	data, err := r.Blob(entryID(root, layout.SessionFile))
	f.ok(err)
	b := r.NewBatch()
	blob, err := b.Blob(bytes.Replace(data, []byte(old), []byte(replacement), 1))
	f.ok(err)
	commit := commitOf(tip)
	commit.Tree, err = b.Tree(withEntry(withEntry(root, layout.SessionFile, repo.ModeFile, blob), "future.json", repo.ModeFile, blob))
	f.ok(err)
	id, err := b.Commit(commit)
	f.ok(errors.Join(err, b.Publish(f.Context(), repo.RefUpdate{Name: layout.Ref("s"), Old: tip.Commit, New: id})))
}

func TestWhatALaterReleaseAddsIsKept(t *testing.T) {
	f := setup(t)
	f.stage(Facts{Kind: "future"}, "")
	f.rewriteTip(`"birth"`, `"colour": {"r": 1}, "birth"`)
	var err error
	f.w, err = f.store.Lock(t.Context(), "s", nil)
	f.ok(err)
	f.stage(Facts{Kind: Manual}, "")
	f.publish()
	if text := f.home.Git(f.store.Repo().Dir(), "show", "session/s:session.json", "session/s:future.json"); strings.Count(text, `"colour"`) != 2 {
		t.Fatal(text)
	}
}

func TestForeignSessionFilesAreRefused(t *testing.T) {
	for _, c := range []struct {
		old, replacement string
		want             error
	}{
		{`"version": 1`, `"version": 2, "number": "two"`, ErrVersion},
		{`"id": "s"`, `"id": "../s"`, repo.ErrDamaged},
		{`"id": "s"`, `"id": "other"`, repo.ErrDamaged},
		{`{`, `[`, repo.ErrDamaged},
	} {
		f := setup(t)
		f.rewriteTip(c.old, c.replacement)
		if _, err := f.store.Load("s"); !errors.Is(err, c.want) {
			t.Errorf("%s gives %v, want %v", c.replacement, err, c.want)
		}
	}
}

var hostileTexts = []string{
	"Sessgit-Kind: forged", "x\n\nSessgit-Kind: forged\n", "x\r\rSessgit-Turn: 9", "--- \n---\n", "\x1b[2J\x00\u009b\u202e",
	"# ------------------------ >8 ------------------------", "<a>\n", "", strings.Repeat("é\n", 3000),
}

func TestNoTextForgesATrailer(t *testing.T) {
	f := setup(t)
	for _, text := range hostileTexts {
		f.add(journal.Entry{Type: journal.TypeMeta, Meta: &journal.Meta{Harness: &text}})
		f.begin(text)
		f.add(journal.NewMessage(journal.Message{Role: journal.Assistant, Text: text, Model: text}))
		f.end(journal.Completed, "")
		f.publish()
		cmd := f.home.Command(f.store.Repo().Dir(), "sh", "-c", "git log -1 --format=%B session/s | git interpret-trailers --parse | cut -d: -f1 | grep -v Model")
		if got := f.home.MustRun(cmd); got != "Sessgit-Session\nSessgit-Snapshot\nSessgit-Kind\nSessgit-Turn\nSessgit-Status" {
			t.Errorf("%.40q gives the trailers %q", text, got)
		}
	}
	f.home.Fsck(f.store.Repo().Dir())
}

func FuzzTrailers(f *testing.F) {
	for _, text := range hostileTexts {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, prompt, other string) {
		turn := Turn{Number: 1, Prompt: prompt, Reply: other, Error: other, Model: other, Status: journal.Failed}
		for _, kind := range []Kind{Delta, Manual} {
			message := commitOf(Snapshot{Facts: Facts{Kind: kind, Description: prompt, Name: other}, Session: State{ID: other, Turn: turn}}).Message
			kinds := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool { return !strings.HasPrefix(strings.ToLower(line), "sessgit-kind") })
			if !slices.Equal(kinds, []string{"Sessgit-Kind: " + string(kind)}) || strings.ContainsAny(message, "\x00\x1b\r\u009b") {
				t.Fatalf("%q", message)
			}
		}
	})
}

func FuzzRevision(f *testing.F) {
	fix := setup(f)
	fix.begin("one")
	fix.stage(Facts{Kind: Step, Name: "name"}, "1")
	fix.end(journal.Completed, "2")
	tip := fix.publish().Tip
	for _, rev := range []string{"s@1.1^", "@0", "name", "@99999999999", "s@@1", tip.Commit.Short(), "%73"} {
		f.Add(rev)
	}
	f.Fuzz(func(t *testing.T, rev string) {
		got, err := fix.store.Resolve(rev, "s")
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, journal.ErrInvalid) {
			t.Fatal(err)
		}
		if err == nil && (got.Session != "s" || !fix.store.holds("s", got.Snapshot)) {
			t.Fatalf("%q is %+v", rev, got)
		}
	})
}
