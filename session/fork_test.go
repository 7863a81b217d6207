package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

func (f *fixture) fork(s *session.Session, o session.ForkOptions) *session.Session {
	f.Helper()
	forked, err := s.Fork(f.ctx, o)
	f.ok(err)
	return forked
}

func TestForkAtEachCutPoint(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.ok(s.Update(f.ctx, session.Update{Usage: &journal.Usage{Input: 5}}))
	one, two := f.turn(s, "one", "a", "1"), f.turn(s, "two", "a", "2")
	turn := f.begin(s, "three")
	f.write("a", "3")
	f.add(s, toolStart("c", false), journal.NewMessage(journal.Message{Role: journal.User, Text: "steer", InputID: "in-steer"}))
	source := f.info(s)

	byTurn := f.fork(s, session.ForkOptions{Turn: 1, ID: "f"})
	info := f.info(byTurn)
	f.same(f.texts(byTurn), "one", "re one")
	f.same([]string{info.Title, info.Lineage.Kind, info.Lineage.Session, info.Lineage.Snapshot, info.Lineage.Fingerprint},
		"Fork of one", "fork", s.ID(), one.ID, one.Commit.String())
	equal(f, info.Lineage.Turn == 1 && info.CreatedAt.After(source.CreatedAt), true)
	equal(f, [2]journal.Usage{info.Usage, info.Inherited}, [2]journal.Usage{{}, {Input: 5}})
	equal(f, f.turn(byTurn, "other").Turn(), 2)

	f.same(f.texts(f.fork(s, session.ForkOptions{})), "one", "re one", "two", "re two")
	f.same(f.texts(f.fork(s, session.ForkOptions{Through: "in-one"})), "one", "re one")
	for want, o := range map[string]session.ForkOptions{"three": {Through: "in-three"}, "three steer": {Whole: true}} {
		forked := f.fork(s, o)
		equal(f, strings.Join(f.texts(forked)[4:], " "), want)
		equal(f, f.at(forked, "@3").Status(), journal.Interrupted)
		equal(f, f.at(forked, "").Files, two.Files)
		equal(f, strings.Contains(f.at(forked, "").Description, "last snapshot before the cut"), true)
	}
	equal(f, f.info(s), source)
	equal(f, f.read("a"), "3")
	_, err := turn.End(f.ctx, session.Outcome{})
	f.ok(err)

	snapshots, err := f.store.Snapshots()
	f.ok(err)
	base, err := fork.Base(snapshots, f.at(s, ""), f.at(byTurn, ""))
	f.ok(err)
	equal(f, base.Commit, one.Commit)
	_, err = fork.Base(snapshots, f.at(s, ""), f.at(f.chat(), ""))
	f.fails(err, session.ErrNotFound, "share no history")
	f.home.Fsck(f.store.Dir())
}

func TestARefusedForkCreatesNothing(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{ID: "s", Workspace: f.dir})
	_, err := s.Fork(f.ctx, session.ForkOptions{Whole: true})
	f.fails(err, session.ErrNotFound, "no history")
	f.turn(s, "\n", "a", "1")
	f.turnAs(s, journal.Failed, "\n")
	for text, c := range map[string]struct {
		o    session.ForkOptions
		want error
	}{
		`no input "x"`:         {session.ForkOptions{Through: "x"}, session.ErrNotFound},
		"no turn 9":            {session.ForkOptions{Turn: 9}, session.ErrNotFound},
		"no complete snapshot": {session.ForkOptions{Turn: 2}, session.ErrNotFound},
		"already exists":       {session.ForkOptions{ID: "s"}, session.ErrExists},
		"not empty":            {session.ForkOptions{Workspace: f.dir}, session.ErrConflict},
		"choose one":           {session.ForkOptions{Whole: true, Turn: 1}, session.ErrInvalid},
	} {
		_, err := s.Fork(f.ctx, c.o)
		f.fails(err, c.want, text)
	}
	snapshots, err := f.store.Snapshots()
	f.ok(err)
	source, err := snapshots.Load("s")
	f.ok(err)
	_, err = fork.Through(snapshots, source, "")
	f.fails(err, session.ErrInvalid, "input id is empty")
	f.same(f.ids(session.ListOptions{Empty: true}), "s")
	equal(f, f.info(f.fork(s, session.ForkOptions{})).Title, "Fork of untitled session")
}

func TestForkIntoACleanCheckout(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "agent")
	checkout := f.home.Mkdir("checkout")
	f.home.Git(checkout, "init", "-q")
	f.ok(os.WriteFile(filepath.Join(checkout, "old"), []byte("committed"), 0o644))
	f.home.Git(checkout, "add", ".")
	f.home.Git(checkout, "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "old")
	forked := f.fork(s, session.ForkOptions{Workspace: checkout})
	equal(f, f.home.Git(checkout, "status", "--porcelain"), "D old\n?? a")
	equal(f, forked.Workspace(), checkout)
}

func TestAForkInANewFolderStartsWithOneCommit(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one", "a", "1", ".env", "left out", "web/node_modules/x", "left out")
	forked := f.fork(s, session.ForkOptions{Workspace: filepath.Join(f.home.Temp, "other")})
	f.turn(forked, "two")
	f.same(f.kinds(forked), "start", "delta", "fork", "delta")
}

func TestAForkAtAnotherSessionsSnapshotIsRefused(t *testing.T) {
	f := setup(t)
	s, foreign := f.chat(), f.turn(f.chat(), "private")
	f.turn(s, "one")
	_, err := s.Fork(f.ctx, session.ForkOptions{At: foreign})
	f.fails(err, session.ErrInvalid, "not part of session")
	_, _, err = s.ResumeAs(f.ctx, "new", session.ResumeOptions{At: foreign})
	f.fails(err, session.ErrInvalid, "not part of session")
	equal(f, len(f.ids(session.ListOptions{})), 2)
}

func TestAForkInsideATurnInheritsUpdatedUsageOnce(t *testing.T) {
	f := setup(t)
	s, usage := f.chat(), journal.Usage{Input: 7, Cost: 2}
	f.begin(s, "one")
	f.ok(s.Update(f.ctx, session.Update{Usage: &usage}))
	info := f.info(f.fork(s, session.ForkOptions{Whole: true}))
	equal(f, info.Inherited, usage)
	equal(f, info.Usage, journal.Usage{})
}
