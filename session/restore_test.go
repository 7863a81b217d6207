package session_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

func (f *fixture) restore(s *session.Session, rev string, o session.RestoreOptions) session.Restored {
	f.Helper()
	result, err := s.Restore(f.ctx, f.at(s, rev), o)
	f.ok(err)
	return result
}

func (f *fixture) undo(s *session.Session) {
	f.Helper()
	_, err := s.Undo(f.ctx, session.UndoOptions{})
	f.ok(err)
}

func (f *fixture) conflict(err error, paths ...string) {
	f.Helper()
	var conflict *session.ConflictError
	if !errors.As(err, &conflict) || !errors.Is(err, session.ErrConflict) {
		f.Fatalf("error is %v, want a conflict", err)
	}
	f.same(conflict.Paths, paths...)
}

func TestRestoreSavesFirstAndUndoIsExact(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "1")
	one := testutil.ReadTree(t, f.dir)
	f.turn(s, "two", "a", "2")
	f.write("a", "mine", "out/run.csv", "r")
	mine := testutil.ReadTree(t, f.dir)
	_, err := s.Undo(f.ctx, session.UndoOptions{})
	f.fails(err, session.ErrNotFound, "nothing to undo")

	planned := f.restore(s, "@1", session.RestoreOptions{DryRun: true})
	f.same(f.kinds(s), "start", "delta", "delta")
	f.sameTree(f.dir, mine)
	done := f.restore(s, "@1", session.RestoreOptions{})
	equal(f, len(done.Changes), len(planned.Changes))
	f.same(f.kinds(s), "start", "delta", "delta", "safety", "restore")
	f.sameTree(f.dir, one)
	f.same(f.texts(s), "one", "re one")
	f.same(f.texts(f.fork(s, session.ForkOptions{})), "one", "re one")

	f.undo(s)
	f.sameTree(f.dir, mine)
	f.same(f.texts(s), "one", "re one", "two", "re two")
	f.undo(s)
	f.sameTree(f.dir, one)

	equal(f, f.turn(s, "three").Turn(), 3)
	_, err = s.Undo(f.ctx, session.UndoOptions{})
	f.conflict(err)
}

func TestUndoKeepsLaterChangesToOtherFiles(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "1", "b", "1")
	f.turn(s, "two", "a", "2")
	f.restore(s, "@1", session.RestoreOptions{})
	f.write("b", "mine", "new", "mine")
	f.undo(s)
	f.same([]string{f.read("a"), f.read("b"), f.read("new")}, "2", "mine", "mine")
	equal(f, len(f.texts(s)), 4)
}

func TestRestoreOfPartOnly(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "1", "b", "1")
	f.turn(s, "two", "a", "2", "b", "2")
	f.restore(s, "@1", session.RestoreOptions{Paths: []string{"a"}})
	f.same([]string{f.read("a"), f.read("b")}, "1", "2")
	equal(f, len(f.texts(s)), 4)
	f.restore(s, "@1", session.RestoreOptions{ChatOnly: true})
	equal(f, f.read("b"), "2")
	equal(f, len(f.texts(s)), 2)
	f.undo(s)
	f.same([]string{f.read("a"), f.read("b")}, "1", "2")
	equal(f, len(f.texts(s)), 4)
	_, err := s.Restore(f.ctx, f.at(s, "@1"), session.RestoreOptions{Paths: []string{"nowhere"}})
	f.fails(err, session.ErrNotFound, "nowhere")
	_, err = s.Restore(f.ctx, f.turn(f.chat(), "foreign"), session.RestoreOptions{})
	f.fails(err, session.ErrInvalid, "not part of session")
}

func TestRestoreStopsAtAnotherSessionsWork(t *testing.T) {
	f := setup(t)
	a, b := f.project(), f.project()
	f.turn(a, "a", "a", "1")
	f.turn(b, "b", "b", "1")
	f.turn(a, "again", "a", "2")
	tip := f.at(b, "")
	_, err := a.Restore(f.ctx, f.at(a, "@0"), session.RestoreOptions{})
	f.conflict(err, "b")
	f.restore(a, "@2^", session.RestoreOptions{})
	f.restore(a, "@0", session.RestoreOptions{Force: true})
	equal(f, f.read("b"), "absent")
	f.undo(a)
	f.same([]string{f.read("a"), f.read("b")}, "1", "1")
	equal(f, f.at(b, "").Commit, tip.Commit)
}

func TestRestoreStopsAtALiveTurn(t *testing.T) {
	f := setup(t)
	a, b := f.project(), f.project()
	_, err := b.Begin(f.ctx, session.Input{Prompt: "work", Detached: true})
	f.ok(err)
	f.write("b", "half")
	for _, s := range []*session.Session{a, b} {
		_, err = s.Restore(f.ctx, f.at(s, "@0"), session.RestoreOptions{})
		f.fails(err, session.ErrTurnInFlight, "--force")
	}
	f.restore(a, "@0", session.RestoreOptions{Force: true})
	equal(f, f.read("b"), "absent")
	equal(f, f.at(b, "@1").Status(), journal.Interrupted)
	equal(f, f.home.Git(f.store.Dir(), "show", f.at(b, "@1").Commit.String()+":workspace/b"), "half")
}

func TestResumeRollsBackOnlyTheUnfinishedTurn(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "1", "b", "1")
	f.turn(s, "two", "a", "2")
	f.die(s, "three")
	f.write("a", "half", "junk", "x")
	_, err := s.Resume(f.ctx, session.ResumeOptions{})
	f.ok(err)
	f.same([]string{f.read("a"), f.read("junk")}, "2", "absent")
	f.same(f.texts(s), "one", "re one", "two", "re two")
	equal(f, f.home.Git(f.store.Dir(), "show", f.at(s, "@3").Commit.String()+":workspace/a"), "half")

	f.ok(os.Remove(filepath.Join(f.dir, "b")))
	f.write("a", "mine")
	_, err = s.Resume(f.ctx, session.ResumeOptions{Turn: 1})
	f.conflict(err, "a")
	_, err = s.Resume(f.ctx, session.ResumeOptions{Turn: 1, Force: true})
	f.ok(err)
	f.same([]string{f.read("a"), f.read("b")}, "1", "1")
	result, err := s.Resume(f.ctx, session.ResumeOptions{})
	f.ok(err)
	equal(f, result.Target.Turn(), 1)
}

func TestResumeIntoANewSession(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{ID: "s", Workspace: f.dir})
	f.turn(s, "one", "a", "1")
	failed := f.turnAs(s, journal.Failed, "two", "a", "2")
	f.write("mine", "x")
	_, _, err := s.ResumeAs(f.ctx, "new", session.ResumeOptions{})
	f.conflict(err, "mine")
	f.same(f.ids(session.ListOptions{}), "s")

	f.ok(os.Remove(filepath.Join(f.dir, "mine")))
	resumed, _, err := s.ResumeAs(f.ctx, "new", session.ResumeOptions{})
	f.ok(err)
	f.same([]string{f.read("a"), f.info(resumed).Lineage.Kind, resumed.Workspace()}, "1", "resume", f.dir)
	f.same(f.texts(resumed), "one", "re one")
	equal(f, f.at(s, "").Commit, failed.Commit)
}

func TestASessionFollowsAMovedFolderButNotACopy(t *testing.T) {
	f := setup(t)
	open := func(dir string) *session.Store {
		store, err := session.OpenProject(dir)
		f.ok(err)
		t.Cleanup(func() { _ = store.Close() })
		return store
	}
	f.store = open(f.dir)
	s, old := f.project(), f.dir
	f.turn(s, "one", "a", "1")

	f.dir = filepath.Join(f.home.Temp, "moved")
	f.ok(os.Rename(old, f.dir))
	equal(f, open(f.dir).Dir(), f.store.Dir())
	equal(f, s.Workspace(), f.dir)
	equal(f, open(f.home.Mkdir("project")).Dir() == f.store.Dir(), false)

	twin := filepath.Join(f.home.Temp, "copy")
	f.ok(os.CopyFS(twin, os.DirFS(f.dir)))
	_, err := open(twin).Create(f.ctx, session.Options{ID: "twin", Workspace: twin})
	f.ok(err)
	equal(f, s.Workspace(), f.dir)
	equal(f, open(twin).Dir() == f.store.Dir(), false)
	equal(f, len(f.ids(session.ListOptions{Empty: true})), 1)

	f.ok(os.RemoveAll(f.dir))
	f.home.Mkdir("moved")
	equal(f, open(f.dir).Dir(), f.store.Dir())
	_, err = s.Resume(f.ctx, session.ResumeOptions{})
	f.ok(err)
	equal(f, f.read("a"), "1")

	_, err = f.store.Create(f.ctx, session.Options{Workspace: f.home.Dir})
	f.fails(err, session.ErrInvalid, "home folder")
}

func TestUndoWithNoFileLeftToReverseKeepsLaterChanges(t *testing.T) {
	for _, filesOnly := range []bool{false, true} {
		f := setup(t)
		s := f.project()
		f.turn(s, "one", "a", "1", "b", "1")
		turn := f.begin(s, "two")
		f.ok(os.Remove(filepath.Join(f.dir, "a")))
		_, err := turn.End(f.ctx, session.Outcome{Reply: "gone"})
		f.ok(err)
		f.restore(s, "@1", session.RestoreOptions{FilesOnly: filesOnly})
		f.ok(os.Remove(filepath.Join(f.dir, "a")))
		f.write("b", "mine", "new", "mine")
		f.undo(s)
		f.same([]string{f.read("a"), f.read("b"), f.read("new")}, "absent", "mine", "mine")
		equal(f, len(f.texts(s)), 4)
	}
}
