package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/storagetest"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

func TestBadIDsAreRefusedAndCreateNoStore(t *testing.T) {
	f := setup(t)
	for _, id := range []string{".", "..", "a/b", `a\b`, "a\x00", "\xff", strings.Repeat("x", 81)} {
		_, err := f.store.Create(f.ctx, session.Options{ID: id})
		f.fails(err, session.ErrInvalid, "session id")
	}
	f.same(f.ids(session.ListOptions{Empty: true}))
	if _, err := os.Stat(f.store.Dir()); !os.IsNotExist(err) {
		t.Fatalf("the store was created: %v", err)
	}
}

func TestIDsThatGitRefusesAreEncoded(t *testing.T) {
	f := setup(t)
	for _, id := range []string{"call:1 ~^?*[", "x.lock", "A", "a", "@{1}", "-f", strings.Repeat("Ü", 40)} {
		f.turn(f.create(session.Options{ID: id}), "hi")
		s, err := f.store.Get(f.ctx, id)
		f.ok(err)
		equal(f, f.home.Git(f.store.Dir(), "rev-parse", f.info(s).Branch), f.at(s, "").Commit.String())
		_, err = f.store.Create(f.ctx, session.Options{ID: id})
		f.fails(err, session.ErrExists, "already exists")
	}
	f.home.Fsck(f.store.Dir())
}

func TestUpdateWritesOnlyItsFields(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{ParentID: "p", Kind: "k", Cwd: "/c", Harness: "h", Principal: "ann", CacheID: "cache"})
	f.add(s, journal.NewMessage(journal.Message{Role: journal.Assistant, Usage: &journal.Usage{Input: 50}}))
	want := f.info(s)
	want.Title, want.SummaryMessageID, want.Usage = "T", "m1", journal.Usage{Input: 7, Output: 2, CacheRead: 3, CacheWrite: 4, Reasoning: 1, Cost: 0.5}
	f.ok(s.Update(f.ctx, session.Update{Title: &want.Title, SummaryMessageID: &want.SummaryMessageID, Usage: &want.Usage}))
	got := f.info(s)
	equal(f, got.UpdatedAt.After(want.UpdatedAt), true)
	want.UpdatedAt = got.UpdatedAt
	equal(f, got, want)
	f.same([]string{got.ParentID, got.Kind, got.Cwd, got.Harness, got.Principal, got.CacheID}, "p", "k", "/c", "h", "ann", "cache")
}

func TestProtocolStateIsTrimmedAndSilent(t *testing.T) {
	f := setup(t)
	s := f.chat()
	events, before := f.store.Subscribe(f.ctx), f.info(s)
	for _, c := range [][2]string{{"", ""}, {" x\n", "x"}, {" ", ""}} {
		f.ok(s.SetProtocolState(f.ctx, c[0]))
		got, err := s.ProtocolState(f.ctx)
		f.ok(err)
		equal(f, got, c[1])
	}
	equal(f, len(events), 0)
	equal(f, f.info(s), before)
}

func TestOverlayIsAddedOnceThroughForkAndResume(t *testing.T) {
	f := setup(t)
	prompt := func(s *session.Session) string {
		built, err := s.AgentContext(f.ctx, "Base.")
		f.ok(err)
		return built.SystemPrompt
	}
	equal(f, prompt(f.create(session.Options{Overlay: " \n"})), "Base.")
	s := f.create(session.Options{Overlay: "Be brief."})
	f.turn(s, "one")
	forked, err := s.Fork(f.ctx, session.ForkOptions{})
	f.ok(err)
	resumed, _, err := forked.ResumeAs(f.ctx, "", session.ResumeOptions{})
	f.ok(err)
	for _, s := range []*session.Session{s, forked, resumed} {
		equal(f, prompt(s), "Base.\n\nBe brief.")
	}
}

func TestListOrdersAndFilters(t *testing.T) {
	f := setup(t)
	a, b := f.create(session.Options{ID: "a"}), f.create(session.Options{ID: "b"})
	f.create(session.Options{ID: "empty"})
	child, err := a.CreateTask(f.ctx, "child", "Child")
	f.ok(err)
	for _, s := range []*session.Session{child, b, a} {
		f.add(s, user("hi"))
	}
	f.same(f.ids(session.ListOptions{}), "a", "b")
	f.same(f.ids(session.ListOptions{Children: true, Empty: true}), "a", "b", "child", "empty")

	f.ok(os.WriteFile(filepath.Join(f.store.Dir(), "refs/heads/session/a"), nil, 0o600))
	f.same(f.ids(session.ListOptions{}), "b")
	equal(f, strings.Contains(f.log.String(), "session a cannot be read"), true)
}

func TestListReadsNoJournal(t *testing.T) {
	f := setup(t)
	s := f.chat()
	f.add(s, user("hello"))
	// Spoil the entry, and keep the size and time by which the journal is known.
	path := f.liveJournal(s)
	stat, err := os.Stat(path)
	f.ok(err)
	data, err := os.ReadFile(path)
	f.ok(err)
	f.ok(os.WriteFile(path, []byte(strings.Replace(string(data), `"hello"`, `{{{{{{{`, 1)), 0o600))
	f.ok(os.Chtimes(path, stat.ModTime(), stat.ModTime()))
	f.same(f.ids(session.ListOptions{}), s.ID())
	_, err = s.Context(f.ctx)
	f.fails(err, session.ErrDamaged, "line 2")
}

func TestSidecarIsPrivateToItsSession(t *testing.T) {
	f := setup(t)
	s := f.project()
	dir, err := s.Sidecar(f.ctx)
	f.ok(err)
	f.ok(os.WriteFile(filepath.Join(dir, "queue"), []byte("q"), 0o600))
	snap := f.turn(s, "one")
	equal(f, strings.Contains(f.home.Git(f.store.Dir(), "ls-tree", "-r", snap.Commit.String()), "queue"), false)

	again, err := f.open().Get(f.ctx, s.ID())
	f.ok(err)
	dir, err = again.Sidecar(f.ctx)
	f.ok(err)
	f.sameTree(dir, map[string]string{"queue": "file 600 q"})
	forked, err := s.Fork(f.ctx, session.ForkOptions{})
	f.ok(err)
	dir, err = forked.Sidecar(f.ctx)
	f.ok(err)
	f.sameTree(dir, nil)
}

func TestDeleteInvalidatesWriters(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{ID: "s"})
	f.turn(s, "one")
	sidecar, err := s.Sidecar(f.ctx)
	f.ok(err)
	forked, err := s.Fork(f.ctx, session.ForkOptions{ID: "fork"})
	f.ok(err)
	_, err = s.CreateTask(f.ctx, "child", "")
	f.ok(err)
	turn := f.begin(s, "two")

	f.ok(f.store.Delete(f.ctx, "s", session.DeleteOptions{}))
	_, err = s.Append(f.ctx, user("late"))
	f.fails(err, session.ErrNotFound, "no session")
	_, err = os.Stat(sidecar)
	equal(f, os.IsNotExist(err), true)
	f.same(f.ids(session.ListOptions{Children: true, Empty: true}), "child", "fork")
	f.same(f.texts(forked), "one", "re one")

	fresh := f.create(session.Options{ID: "s"})
	_, err = turn.End(f.ctx, session.Outcome{Reply: "late"})
	f.fails(err, session.ErrNotFound, "was deleted")
	f.same(f.texts(fresh))
	f.turn(fresh, "anew")

	events := f.store.Subscribe(f.ctx)
	f.ok(f.store.Delete(f.ctx, "missing", session.DeleteOptions{}))
	equal(f, len(events), 0)
	f.ok(f.store.Delete(f.ctx, "s", session.DeleteOptions{Children: true}))
	f.same(f.ids(session.ListOptions{Children: true, Empty: true}), "fork")
}

func TestTitles(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{Title: "New Chat"})
	f.add(s, journal.NewMessage(journal.Message{Role: journal.User, Text: "secret", Hidden: true}), user("\nblank first line"))
	equal(f, f.info(s).Title, "New Chat")
	f.add(s, user("  Fix   the build\r\nplease"), user("second"))
	f.ok(s.SuggestTitle(f.ctx, "Generated"))
	equal(f, f.info(s).Title, "Fix the build")

	untitled := f.chat()
	f.ok(untitled.SuggestTitle(f.ctx, "Generated"))
	equal(f, f.info(untitled).Title, "Generated")
}

func TestChildSessions(t *testing.T) {
	f := setup(t)
	f.write("a", "1")
	parent := f.create(session.Options{ID: "p", Workspace: f.dir})
	title, err := parent.CreateTitleSession(f.ctx)
	f.ok(err)
	f.same([]string{title.ID(), f.info(title).Title, f.info(title).ParentID}, "title-p", "Generate a title", "p")
	_, err = parent.CreateTitleSession(f.ctx)
	f.fails(err, session.ErrExists, "title-p")

	task, err := parent.CreateTask(f.ctx, "toolu_01", "Search")
	f.ok(err)
	equal(f, f.turn(task, "look").Files.IsZero(), true)
	for _, total := range []float64{0.25, 0.25, 1} {
		_, err := task.Resume(f.ctx, session.ResumeOptions{})
		f.ok(err)
		f.ok(task.Update(f.ctx, session.Update{Usage: &journal.Usage{Input: 9, Cost: total}}))
		f.ok(task.End(f.ctx))
		equal(f, f.info(parent).Usage, journal.Usage{Cost: total})
	}

	f.turn(parent, "one")
	primed, err := parent.Fork(f.ctx, session.ForkOptions{ID: "toolu_02", ParentID: "p"})
	f.ok(err)
	f.same(f.texts(primed), "one", "re one")
	f.same(f.ids(session.ListOptions{}), "p")
}

func TestTreeKeepsTheStorageContract(t *testing.T) {
	f := setup(t)
	storagetest.Run(t, func(*testing.T) journal.Storage { return f.chat().Tree() })
}

func TestAMoveSurvivesARestart(t *testing.T) {
	f := setup(t)
	s := f.chat()
	first := f.add(s, user("one"), user("two"))[0]
	_, err := journal.MoveTo(f.ctx, s.Tree(), first.ID, "")
	f.ok(err)
	f.ok(os.RemoveAll(filepath.Join(f.store.Dir(), "cache")))
	again, err := f.open().Get(f.ctx, s.ID())
	f.ok(err)
	f.same(f.texts(again), "one")
}

func TestListBreaksTiesByNewestCreation(t *testing.T) {
	f := setup(t)
	now, message := time.Now(), user("hi")
	message.At = now.Add(time.Hour)
	for id, age := range map[string]time.Duration{"a": 2, "b": 1, "c": 3} {
		f.add(f.create(session.Options{ID: id, CreatedAt: now.Add(-age * time.Minute)}), message)
	}
	f.same(f.ids(session.ListOptions{}), "b", "a", "c")
}

func TestEveryKindOfCommitHasPacksMerged(t *testing.T) {
	for name, commit := range map[string]func(*fixture, *session.Session){
		"create": func(f *fixture, _ *session.Session) { f.chat() },
		"fork":   func(f *fixture, s *session.Session) { f.fork(s, session.ForkOptions{}) },
		"turn":   func(f *fixture, s *session.Session) { f.turn(s, "more") },
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			s := f.chat()
			f.turn(s, "one")
			for range 26 {
				commit(f, s)
			}
			f.ok(f.store.Close())
			packs, err := filepath.Glob(filepath.Join(f.store.Dir(), "objects/pack/*.pack"))
			f.ok(err)
			equal(f, len(packs) < 10, true)
		})
	}
}
