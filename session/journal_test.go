package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func named(id string) journal.Entry {
	e := user(id)
	e.ID = id
	return e
}

func toolStart(id string, readOnly bool) journal.Entry {
	return journal.Entry{Type: journal.TypeToolStart, ToolCallID: id, Name: "tool", ReadOnly: readOnly}
}

func toolEnd(id string) journal.Entry {
	return journal.Entry{Type: journal.TypeToolEnd, ToolCallID: id, Status: journal.Completed}
}

func TestARefusedBatchChangesNothing(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, named("committed"))
	f.turn(s, "one")
	f.add(s, named("live"), toolStart("c1", false), toolEnd("c1"))
	wrongSequence, orphan := user("x"), named("orphan")
	wrongSequence.Sequence, orphan.ParentID = 99, "nowhere"
	before := len(f.entries(s))
	for range 2 {
		for text, bad := range map[string]journal.Entry{
			`"committed" is taken`: named("committed"),
			`"live" is taken`:      named("live"),
			`"good" is taken`:      named("good"),
			"sequence is 99":       wrongSequence,
			`parent_id "nowhere"`:  orphan,
			"no open tool_start":   toolEnd("c1"),
			"occurs twice":         toolStart("c1", false),
			"no open run_start":    {Type: journal.TypeRunEnd, RunID: "r", Status: journal.Completed},
			"has no turn_start":    {Type: journal.TypeTurnEnd, Status: journal.Completed},
			"only rise":            {Type: journal.TypeTurnStart, Turn: 1},
		} {
			_, err := s.Append(f.ctx, named("good"), bad)
			f.fails(err, session.ErrInvalid, text)
			f.fails(err, session.ErrInvalid, "entry 2")
		}
		equal(f, len(f.entries(s)), before)
		f.ok(os.RemoveAll(filepath.Join(f.store.Dir(), "cache")))
	}
	f.add(s)
	equal(f, f.add(s, named("good"))[0].Sequence, int64(before+1))
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, named("a"), named("b"))
	path := filepath.Join(f.store.Dir(), "cache", "sessions", s.ID(), "ids")
	data, err := os.ReadFile(path)
	f.ok(err)
	clear(data[len(data)-16:])
	f.ok(os.WriteFile(path, data, 0o600))
	_, err = s.Append(f.ctx, named("b"))
	f.fails(err, session.ErrInvalid, "is taken")
}

func TestTornTails(t *testing.T) {
	for name, c := range map[string]struct {
		cut  int64
		want []string
	}{
		"mid-line":    {9, []string{"one", "two"}},
		"mid-letter":  {5, []string{"one", "two"}},
		"the newline": {1, []string{"one", "two", "thré"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			s := f.chat()
			f.add(s, user("one"), user("two"), user("thré"))
			path := f.liveJournal(s)
			stat, err := os.Stat(path)
			f.ok(err)
			f.ok(os.Truncate(path, stat.Size()-c.cut))
			f.same(f.texts(s), c.want...)
			after, err := os.Stat(path)
			f.ok(err)
			equal(f, after.Size(), stat.Size()-c.cut)

			f.add(s, user("four"), user("five"))
			f.same(f.texts(s), append(c.want, "four", "five")...)
			aside, err := filepath.Glob(filepath.Join(filepath.Dir(path), "torn-at-*"))
			f.ok(err)
			equal(f, len(aside), 3-len(c.want))
			equal(f, strings.Contains(f.log.String(), "torn-at-"), len(aside) == 1)
		})
	}
}

func TestAnUnknownJournalVersionIsRefused(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, user("one"))
	data, err := os.ReadFile(f.liveJournal(s))
	f.ok(err)
	f.ok(os.WriteFile(f.liveJournal(s), []byte(strings.Replace(string(data), `"version":1`, `"version":2`, 1)), 0o600))
	_, err = s.Append(f.ctx, user("two"))
	f.fails(err, snapshot.ErrVersion, "upgrade")
}

func TestALiveJournalThatOutlivesItsCommitIsSkipped(t *testing.T) {
	f := setup(t)
	s := f.chat()
	turn := f.begin(s, "one")
	stale, err := os.ReadFile(f.liveJournal(s))
	f.ok(err)
	_, err = turn.End(f.ctx, session.Outcome{Reply: "re one"})
	f.ok(err)
	f.ok(os.WriteFile(f.liveJournal(s), stale, 0o600))
	f.same(f.texts(s), "one", "re one")
	f.turn(s, "two")
	f.same(f.texts(s), "one", "re one", "two", "re two")
}

func TestACheckpointReplacesTheContextAndKeepsTheHistory(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, user("one"), journal.Entry{Type: journal.TypeCompaction, Messages: []journal.Message{{Role: journal.User, Text: "short"}}}, user("two"))
	f.same(f.texts(s), "short", "two")
	equal(f, f.entries(s)[0].Message.Text, "one")
}

func TestManyGoroutinesOnOneSession(t *testing.T) {
	f := setup(t)
	id := f.project().ID()
	stores := []*session.Store{f.store, f.open()}
	var wg sync.WaitGroup
	for g := range 32 {
		wg.Go(func() {
			s, err := stores[g%2].Get(f.ctx, id)
			for i := 0; i < 3 && err == nil; i++ {
				text := fmt.Sprint(g, "-", i)
				if _, err = s.Append(f.ctx, named(text), user(text)); err == nil && i == g%3 {
					_, err = s.Snapshot(f.ctx, session.SnapshotOptions{})
				}
				if err == nil {
					_, err = s.Context(f.ctx)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	s, err := f.store.Get(f.ctx, id)
	f.ok(err)
	texts := f.texts(s)
	equal(f, len(texts), 32*3*2)
	for i := 0; i < len(texts); i += 2 {
		equal(f, texts[i], texts[i+1])
	}
	f.home.Fsck(f.store.Dir())
}

func TestManyGoroutinesOnManySessions(t *testing.T) {
	f := setup(t)
	var wg sync.WaitGroup
	for g := range 32 {
		dir := f.home.Mkdir(fmt.Sprint("w", g%4))
		wg.Go(func() {
			s, err := f.store.Create(f.ctx, session.Options{Workspace: dir})
			for i := 0; i < 2 && err == nil; i++ {
				var turn *session.Turn
				if turn, err = s.Begin(f.ctx, session.Input{Prompt: "go"}); err == nil {
					_, err = turn.End(f.ctx, session.Outcome{Err: os.WriteFile(filepath.Join(dir, s.ID()), []byte{byte(i)}, 0o644)})
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	list, err := f.store.List(f.ctx, session.ListOptions{})
	f.ok(err)
	equal(f, len(list), 32)
	for _, info := range list {
		equal(f, info.Turns, 2)
		equal(f, info.Status, journal.Completed)
	}
	f.ok(f.store.Close())
	f.home.Fsck(f.store.Dir())
}

func TestSave(t *testing.T) {
	f := setup(t)
	f.ok(f.store.Save(f.ctx, session.State{ID: "s"}))
	first := named("e1")
	first.Sequence = 2
	f.fails(f.store.Save(f.ctx, session.State{ID: "s", Entries: []journal.Entry{first}}), session.ErrInvalid, "sequence")
	f.same(f.ids(session.ListOptions{Empty: true}))

	first.Sequence = 1
	two := journal.Message{Role: journal.Assistant, Text: "two", Usage: &journal.Usage{Input: 3}}
	state := session.State{
		ID: "s", Entries: []journal.Entry{first}, Messages: []journal.Message{*first.Message, two},
		Context: []journal.Message{{Role: journal.User, Text: "short"}}, Usage: journal.Usage{Input: 10, Cost: 0.1},
	}
	f.ok(f.store.Save(f.ctx, state))
	s, err := f.store.Get(f.ctx, "s")
	f.ok(err)
	f.same(f.texts(s), "short")
	equal(f, f.info(s).Usage, state.Usage)
	loaded, err := s.Load(f.ctx)
	f.ok(err)
	equal(f, len(loaded.Messages), 2)
	f.ok(f.store.Save(f.ctx, state))
	f.ok(f.store.Save(f.ctx, loaded))

	other := first
	other.ID = "other"
	for text, bad := range map[string]session.State{
		"has 1 messages":    {Messages: state.Messages[:1]},
		"message 2 differs": {Messages: []journal.Message{*first.Message, {Role: journal.Assistant, Text: "edited"}, two}},
		"usage would fall":  {Messages: append(loaded.Messages, two), Usage: journal.Usage{Input: 9}},
		`not "other"`:       {Entries: []journal.Entry{other}},
	} {
		bad.ID = "s"
		f.fails(f.store.Save(f.ctx, bad), session.ErrInvalid, text)
	}
	equal(f, len(f.entries(s)), 4)
}

func TestSavingTextThatIsNotUTF8TwiceChangesNothing(t *testing.T) {
	f := setup(t)
	s := f.chat()
	messages := []journal.Message{{Role: journal.User, Text: "caf\xe9\xe9"}}
	for range 2 {
		f.ok(f.store.Save(f.ctx, session.State{ID: s.ID(), Messages: messages, Context: messages}))
	}
	equal(f, len(f.entries(s)), 1)
}
