package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func replying(text string) session.Agent {
	return func(context.Context, *session.Turn) session.Outcome { return session.Outcome{Reply: text} }
}

func TestEachTurnIsOneCommitAndEditsAreTheUsers(t *testing.T) {
	f := setup(t)
	s := f.create(session.Options{Workspace: f.dir, Harness: "robot"})
	first := f.turn(s, "one", "a", "agent\n")
	f.write("a", "agent\nuser\n")
	f.turn(s, "talk only")
	_, err := s.Snapshot(f.ctx, session.SnapshotOptions{Name: "v1", Description: "By hand"})
	f.ok(err)
	f.ok(s.End(f.ctx))
	f.same(f.kinds(s), "start", "delta", "edit", "delta", "manual", "end")
	for snap := range s.History(f.ctx) {
		equal(f, snap.Complete, snap.Kind == snapshot.Delta)
	}
	equal(f, first.Session.Sequence, 4)
	equal(f, f.at(s, "v1").Description, "By hand")
	equal(f, f.at(s, "@2^").Kind, snapshot.Edit)
	blame := f.home.Git(f.store.Dir(), "blame", f.info(s).Branch, "--", "workspace/a")
	if lines := strings.Split(blame, "\n"); !strings.Contains(lines[0], "(robot") || !strings.Contains(lines[1], "(user") {
		t.Fatal(blame)
	}
}

func TestASecondTurnFailsAtOnceAndWritesNothing(t *testing.T) {
	f := setup(t)
	s := f.project()
	release := make(chan struct{})
	done, err := s.Go(f.ctx, session.Input{Prompt: "one"}, func(ctx context.Context, turn *session.Turn) session.Outcome {
		<-release
		return session.Outcome{Reply: "done"}
	})
	f.ok(err)
	other, err := f.open().Get(f.ctx, s.ID())
	f.ok(err)
	f.same(f.texts(other), "one")
	equal(f, f.info(other).Running, true)
	_, err = s.Run(f.ctx, session.Input{Prompt: "two"}, replying(""))
	f.fails(err, session.ErrTurnInFlight, "turn 1")
	_, err = other.Go(f.ctx, session.Input{Prompt: "two"}, replying(""))
	f.fails(err, session.ErrTurnInFlight, "turn 1")
	f.fails(other.End(f.ctx), session.ErrTurnInFlight, "turn 1")
	equal(f, len(f.entries(s)), 2)

	close(release)
	result := <-done
	f.turn(other, "two")
	f.same([]string{result.SessionID, result.TurnID, string(result.Status), result.Reply}, s.ID(), f.entries(s)[0].ID, "completed", "done")
	_, more := <-done
	equal(f, more, false)
}

func TestFailedTurnsAreCommittedAndLeaveTheSessionUsable(t *testing.T) {
	f := setup(t)
	s := f.chat()
	for text, agent := range map[string]session.Agent{
		"boom": func(context.Context, *session.Turn) session.Outcome { panic("boom") },
		"no model": func(context.Context, *session.Turn) session.Outcome {
			return session.Outcome{Err: errors.New("no model")}
		},
		"sideways": func(context.Context, *session.Turn) session.Outcome { return session.Outcome{Status: "sideways"} },
	} {
		result, err := s.Run(f.ctx, session.Input{Prompt: "go"}, agent)
		equal(f, err != nil && strings.Contains(err.Error(), text), true)
		equal(f, result.Snapshot.Status(), journal.Failed)
		equal(f, result.Snapshot.Complete, false)
	}
	_, err := s.Resume(f.ctx, session.ResumeOptions{})
	f.fails(err, session.ErrNotFound, "no completed turn")
	equal(f, f.turn(s, "fine").Complete, true)
}

func TestAStoppedSessionRefusesTurnsUntilResumed(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.turn(s, "one")
	f.ok(s.End(f.ctx))
	f.ok(s.End(f.ctx))
	_, err := s.Begin(f.ctx, session.Input{})
	f.fails(err, session.ErrStopped, "resume")
	_, err = s.Resume(f.ctx, session.ResumeOptions{})
	f.ok(err)
	f.turn(s, "two")
	f.same(f.kinds(s), "start", "delta", "end", "delta")
}

func TestCancelReleasesQuestionsFirst(t *testing.T) {
	f := setup(t)
	s := f.chat()
	s.Cancel()
	for _, viaContext := range []bool{false, true} {
		ctx, cancel := context.WithCancel(f.ctx)
		asking, answer := make(chan struct{}), make(chan error, 1)
		done, err := s.Go(ctx, session.Input{Prompt: "go"}, func(ctx context.Context, turn *session.Turn) session.Outcome {
			turn.OnCancel(func() { t.Error("a settled question was released") })()
			defer turn.OnCancel(func() { answer <- ctx.Err() })()
			close(asking)
			if err := <-answer; err != nil {
				t.Error("the turn was stopped before its question was released")
			}
			<-ctx.Done()
			return session.Outcome{Err: ctx.Err()}
		})
		f.ok(err)
		if <-asking; viaContext {
			cancel()
		} else {
			s.Cancel()
		}
		equal(f, (<-done).Snapshot.Status(), journal.Interrupted)
		cancel()
	}
}

func TestTheNextWriterRepairsADeadTurn(t *testing.T) {
	f := setup(t)
	s := f.project()
	f.die(s, "one", journal.Entry{Type: journal.TypeRunStart, RunID: "r"}, toolStart("read", true), toolStart("rm", false))
	f.write("half", "done")
	loaded, err := s.Load(f.ctx)
	f.ok(err)
	equal(f, len(loaded.Entries), 5)
	equal(f, f.info(s).Status, journal.Interrupted)

	f.add(s, user("after"))
	var closed []string
	for _, e := range f.entries(s)[5:9] {
		equal(f, e.Status, journal.Interrupted)
		equal(f, e.OutcomeUncertain, e.ToolCallID == "rm")
		closed = append(closed, string(e.Type))
	}
	f.same(closed, "tool_end", "tool_end", "run_end", "turn_end")
	f.turn(s, "two")
	f.same(f.kinds(s), "start", "delta", "meta", "delta")
	equal(f, f.at(s, "@1").Complete, false)
	equal(f, f.home.Git(f.store.Dir(), "show", f.at(s, "@1").Commit.String()+":workspace/half"), "done")
}

func TestADetachedTurnLivesUntilItsEndOrTheNextBegin(t *testing.T) {
	f := setup(t)
	s := f.project()
	for _, prompt := range []string{"one", "two"} {
		_, err := s.Begin(f.ctx, session.Input{Prompt: prompt, Detached: true})
		f.ok(err)
		f.add(s, user("more"))
		equal(f, f.info(s).Running, true)
	}
	equal(f, f.at(s, "@1").Status(), journal.Interrupted)
	turn, err := s.Turn(f.ctx)
	f.ok(err)
	snap, err := turn.End(f.ctx, session.Outcome{})
	f.ok(err)
	equal(f, snap.Complete, true)
	_, err = turn.End(f.ctx, session.Outcome{})
	f.fails(err, session.ErrInvalid, "already ended")
	_, err = s.Turn(f.ctx)
	f.fails(err, session.ErrNotFound, "no turn is running")
}

func TestATurnWhoseFilesCannotBeStoredIsCommittedLater(t *testing.T) {
	limit := "1"
	f := setup(t, session.WithEnv(func(name string) string { return map[string]string{"SESSGIT_MAX_FILES": limit}[name] }))
	s := f.project()
	turn := f.begin(s, "one")
	f.write("a", "1", "b", "2")
	_, err := turn.End(f.ctx, session.Outcome{Reply: "kept"})
	f.fails(err, session.ErrTooLarge, "")
	f.same(f.texts(s), "one", "kept")
	limit = "10"
	f.turn(s, "two")
	f.same(f.kinds(s), "start", "delta", "delta")
	equal(f, f.at(s, "@1").Complete, false)
}

func TestTurnsThatOverlapInAFolderAreShared(t *testing.T) {
	f := setup(t)
	a, b := f.project(), f.project()
	turn := f.begin(a, "one")
	equal(f, f.turn(b, "two").Shared, true)
	snap, err := turn.End(f.ctx, session.Outcome{})
	f.ok(err)
	equal(f, snap.Shared, true)
	equal(f, f.turn(a, "three").Shared, false)
}

func TestBackgroundSnapshotsLandInOrder(t *testing.T) {
	gate := make(chan error)
	creator := func(_ context.Context, _ session.Info, kind snapshot.Kind, _ string) (string, error) {
		if kind == snapshot.Delta {
			return "vm-1", <-gate
		}
		return "", nil
	}
	f := setup(t, session.WithBackground(), session.WithCreator(creator), session.WithPluginLimit(time.Minute))
	f.write("a", "1")
	s := f.project()
	f.turn(s, "one")
	f.same(f.kinds(s), "start")
	go func() { gate <- nil }()
	f.turn(s, "two")
	first := f.at(s, "@1")
	equal(f, first.Complete && first.Files.IsZero(), true)
	equal(f, first.External, "vm-1")

	gate <- errors.New("no room")
	equal(f, f.store.Flush(f.ctx) != nil && strings.Contains(f.log.String(), "no room"), true)
	f.ok(f.store.Flush(f.ctx))
	equal(f, f.at(s, "@2").Complete, false)
	f.same(f.texts(s), "one", "re one", "two", "re two")
}

func TestTheNextTurnWaitsForTheBackgroundCapture(t *testing.T) {
	f := setup(t, session.WithBackground())
	s := f.project()
	f.turn(s, "one", "a", "1")
	f.turn(s, "two", "a", "2")
	f.ok(f.store.Flush(f.ctx))
	f.same(f.kinds(s), "start", "delta", "delta")
	equal(f, f.at(s, "@1").Complete, true)
	equal(f, f.home.Git(f.store.Dir(), "show", f.at(s, "@1").Commit.String()+":workspace/a"), "1")
}

func TestWithNoCreatorOnlyTheJournalIsCommitted(t *testing.T) {
	f := setup(t, session.WithCreator(nil))
	snap := f.turn(f.project(), "one", "a", "1")
	equal(f, snap.Complete && snap.Files.IsZero(), true)
	entries, err := os.ReadDir(f.dir)
	f.ok(err)
	equal(f, len(entries), 1)
}

func TestHarnessValues(t *testing.T) {
	f := setup(t)
	s := f.chat()
	for status, values := range map[string]session.Values{
		"ok":      {"plan": json.RawMessage(`1`)},
		"partial": {"plan": json.RawMessage(`1`), "bad": json.RawMessage(`{`), "huge": json.RawMessage(`"` + strings.Repeat("x", 1<<20) + `"`)},
	} {
		_, err := f.begin(s, "go").End(f.ctx, session.Outcome{Values: values})
		f.ok(err)
		result, err := s.Resume(f.ctx, session.ResumeOptions{})
		f.ok(err)
		equal(f, result.Status, status)
		equal(f, string(result.Target.Values["plan"]), "1")
		equal(f, len(result.Target.SkippedValues), len(values)-1)
	}
}

func TestAReplyIsStoredOnceAndWhole(t *testing.T) {
	f := setup(t)
	long := strings.Repeat("x", 5000)
	for _, c := range []struct {
		appended, reply string
		messages        int
	}{
		{long + " draft", long + " final", 3},
		{long, long, 2},
		{"caf\xe9\xe9", "caf\xe9\xe9", 2},
	} {
		s := f.chat()
		turn := f.begin(s, "write")
		f.add(s, journal.NewMessage(journal.Message{Role: journal.Assistant, Text: c.appended}))
		_, err := turn.End(f.ctx, session.Outcome{Reply: c.reply})
		f.ok(err)
		if got := len(f.texts(s)); got != c.messages {
			t.Errorf("reply %.10q: %d messages, want %d", c.reply, got, c.messages)
		}
	}
}
