package session_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

func chatter(n int) []journal.Entry { return slices.Repeat([]journal.Entry{user("earlier")}, n) }

func compaction(firstKept string) journal.Entry {
	return journal.Entry{Type: journal.TypeCompaction, Summary: "so far", FirstKeptEntryID: firstKept}
}

// checkContext compares the context with the fold of the whole journal.
func (f *fixture) checkContext(s *session.Session) {
	f.Helper()
	path, err := journal.Path(f.entries(s), "")
	f.ok(err)
	want := journal.BuildContext(path)
	got, err := s.Context(f.ctx)
	f.ok(err)
	sent, err := s.AgentContext(f.ctx, "Base.")
	f.ok(err)
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(sent, want.Agent("Base.", "")) {
		f.Fatalf("the context has model %q, tools %q and %d messages, and the journal %q, %q and %d",
			got.Model, got.ActiveTools, len(got.Messages), want.Model, want.ActiveTools, len(want.Messages))
	}
}

func TestTheContextIsTheFoldOfTheWholeJournal(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			f, rng := setup(t), rand.New(rand.NewPCG(seed, 2))
			s, ids := f.chat(), []string{""}
			pick := func() string { // Mostly a recent entry, which is likely to be on the path.
				return ids[len(ids)-1-rng.IntN(min(len(ids), []int{5, 100, len(ids)}[rng.IntN(3)]))]
			}
			for step := range 80 {
				var batch []journal.Entry
				switch name := fmt.Sprint(step); rng.IntN(14) {
				case 0:
					batch = append(batch, journal.Entry{Type: journal.TypeModelChange, ModelName: name})
				case 1:
					batch = append(batch, journal.Entry{Type: journal.TypeActiveToolsChange, ActiveToolNames: []string{name}[:rng.IntN(2)]})
				case 2, 3, 4:
					batch = append(batch, compaction(pick()))
				case 5:
					batch = append(batch, journal.Entry{Type: journal.TypeCompaction, Messages: []journal.Message{{Role: journal.User, Text: name}}})
				case 6:
					batch = append(batch, journal.Entry{Type: journal.TypeLeaf, LeafID: pick()})
				case 7:
					batch = append(batch, journal.Entry{Type: journal.TypeBranchSummary, ID: name, ParentID: pick(), Summary: name, FromID: name})
				case 8:
					f.turn(s, name)
				case 9:
					if rng.IntN(4) == 0 {
						s = f.fork(s, session.ForkOptions{Whole: true})
					}
				default:
					for i := range rng.IntN(130) {
						batch = append(batch, user(fmt.Sprint(step, i)))
					}
				}
				for _, e := range f.add(s, batch...) {
					if e.InTree() {
						ids = append(ids, e.ID)
					}
				}
				if rng.IntN(4) > 0 {
					f.checkContext(s)
				}
			}
		})
	}
}

// allocations counts the work of one AgentContext: each entry that is read allocates.
func (f *fixture) allocations(s *session.Session, messages int) uint64 {
	f.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	sent, err := s.AgentContext(f.ctx, "")
	runtime.ReadMemStats(&after)
	f.ok(err)
	equal(f, len(sent.Messages), messages)
	return after.Mallocs - before.Mallocs
}

func TestAgentContextCostsWhatTheContextHolds(t *testing.T) {
	const long = 20_000
	for _, committed := range []bool{false, true} {
		t.Run(fmt.Sprint("committed=", committed), func(t *testing.T) {
			f := setup(t)
			s := f.chat()
			add := func(entries ...journal.Entry) string {
				stored := f.add(s, entries...)
				if committed {
					_, err := s.Snapshot(f.ctx, session.SnapshotOptions{})
					f.ok(err)
				}
				return stored[0].ID
			}
			cheap := func(when string, messages int) {
				t.Helper()
				other, err := f.open().Get(f.ctx, s.ID()) // Nothing rests on this process's memory.
				f.ok(err)
				if n := f.allocations(other, messages); n > long/5 {
					t.Errorf("%s, %d messages took %d allocations", when, messages, n)
				}
			}
			add(journal.Entry{Type: journal.TypeModelChange, ModelName: "first"})
			early := add(user("early"))
			add(chatter(long)...)
			if n := f.allocations(s, long+1); n < long {
				t.Fatalf("%d entries took %d allocations, so those are no measure", long, n)
			}

			add(compaction(add(chatter(10)...)))
			f.checkContext(s)
			cheap("after a compaction", 11)
			add(chatter(10)...)
			cheap("after more messages", 21)
			add(compaction(add(chatter(5)...)))
			cheap("at the first call after the next compaction", 6)

			add(journal.Entry{Type: journal.TypeLeaf, LeafID: early})
			f.checkContext(s)
			add(chatter(10)...)
			cheap("with a long branch set aside", 11)
			f.checkContext(s)
		})
	}
}

func TestADamagedCacheLeavesTheContextAsItIs(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, journal.Entry{Type: journal.TypeModelChange, ModelName: "first"})
	f.add(s, append(chatter(200), compaction(""), user("last"))...)
	f.checkContext(s)
	files, err := filepath.Glob(filepath.Join(f.store.Dir(), "cache", "*", "*", "context-*"))
	f.ok(err)
	equal(f, len(files), 1)
	for _, content := range []string{"", "{", `{"gaps":[{"first":1,"last":9999}]}`, `{"gaps":[{"first":203,"last":-5},{"first":0,"last":100}]}`} {
		f.ok(os.WriteFile(files[0], []byte(content), 0o600))
		f.checkContext(s)
	}
}

func TestEntriesStartAnywhereInALongLiveJournal(t *testing.T) {
	f, rng := setup(t), rand.New(rand.NewPCG(1, 3))
	s := f.chat()
	f.turn(s, "committed")
	var batch []journal.Entry
	for range 120 {
		batch = append(batch, user(strings.Repeat("x\n", []int{1, 300, 20_000}[rng.IntN(7)/3])))
	}
	f.add(s, batch...)
	live, err := os.OpenFile(f.liveJournal(s), os.O_WRONLY|os.O_APPEND, 0)
	f.ok(err)
	_, err = live.WriteString(`{"torn":"` + strings.Repeat("x", 50_000))
	f.ok(err)
	f.ok(live.Close())

	all := f.entries(s)
	for from := 1; from <= len(all)+1; from++ {
		next := from
		for e, err := range s.Entries(f.ctx, int64(from)) {
			f.ok(err)
			equal(f, e.ID, all[next-1].ID)
			next++
		}
		equal(f, next, len(all)+1)
	}
}
