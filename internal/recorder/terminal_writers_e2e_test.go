//go:build e2e

package recorder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/testutil/agents"
	"github.com/sessgit/sessgit/internal/testutil/model"
)

// edit adds a line to a file by hand.
func (s sitting) edit(name, line string) {
	s.t.Helper()
	ok(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(s.read(name)+line+"\n"), 0o644))
}

func (s sitting) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(s.dir, name))))
}

func (s sitting) has(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil
}

// added lists the lines that a REV's diff adds.
func (s sitting) added(rev string) (lines []string) {
	s.t.Helper()
	for line := range strings.SplitSeq(s.MustSessgit(s.dir, "diff", rev), "\n") {
		if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++") {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

// wantOver checks that an interrupted turn is seen to have ended, so that going back needs no force.
func (s sitting) wantOver() {
	s.t.Helper()
	s.settle()
	equal(s.t, "status says running", strings.Contains(s.MustSessgit(s.dir, "status"), "running"), false)
	offers := ask[[]offer](s.user, s.dir, "restore")
	equal(s.t, "restore offers commands", len(offers) > 0, true)
	for _, o := range offers {
		equal(s.t, o.Command+" has --force", strings.Contains(o.Command, "--force"), false)
	}
	s.MustSessgit(s.dir, "restore", "@0", "--dry-run")
}

// pressEscAndEdit runs no sessgit command before the edit, as that might be what ends the turn.
func (s sitting) pressEscAndEdit(prompt, written, edited string) {
	s.ui.Send(prompt + " ;; RUN: echo " + written + " >> notes.txt ;; HOLD: " + written)
	s.model.AwaitHold(written)
	s.ui.Interrupt()
	s.edit("notes.txt", edited)
}

func TestE2ETerminalAnEditAfterEscIsTheUsers(t *testing.T) {
	eachSitting(t, agents.Names(), func(t *testing.T, s sitting) {
		s.pressEscAndEdit("take notes", "first", "mine")
		remembered, course := true, ""
		if s.agent == agents.GeminiCLI { // It takes a cancelled turn out of its conversation.
			remembered, course = false, ", dropped"
		}
		s.wantSent(s.ask("carry on"), remembered, "take notes")
		equal(t, "writers", s.writers("notes.txt"), []string{"first: agent@1", "mine: user"})
		equal(t, "what the turns added", [][]string{s.added("@1"), s.added("@2")}, [][]string{{"first"}, nil})

		s.pressEscAndEdit("take more", "second", "mine too")
		s.wantOver()
		s.ui.Quit()
		equal(t, "turns", s.story(), []string{"interrupted take notes" + course, "completed carry on", "interrupted take more" + course})
		want := []string{"first: agent@1", "mine: user", "second: agent@3", "mine too: user"}
		equal(t, "writers at the end", s.writers("notes.txt"), want)

		// Resume may stop at the edit or go on from it, but never deletes it.
		resumed := s.Sessgit(s.dir, "resume")
		equal(t, "resume failed: "+resumed.Stderr, resumed.Code == 0 || resumed.Code == 3, true)
		equal(t, "the edit is left", strings.Contains(s.read("notes.txt"), "mine too"), true)
	})
}

func TestE2ETerminalARefusalEndsTheTurnAndAnEditOutlivesTheAgent(t *testing.T) {
	eachSitting(t, claudeAndCodex(), func(t *testing.T, s sitting) {
		s.ui.Send("ask first ;; RUN: touch refused.txt")
		s.ui.Refuse()
		s.edit("tracked.txt", "after the refusal")
		s.wantOver()
		equal(t, "the refused command ran", s.has("refused.txt"), false)

		const prompt = "tidy up ;; RUN: echo agent > made.txt ;; HOLD: between ;; THEN: git checkout ."
		s.ui.Send(prompt)
		s.model.AwaitHold("between")
		s.edit("tracked.txt", "between the calls")
		s.model.Release("between")
		request := s.ui.Finish(func(r model.Request) bool { return r.Prompt == prompt })
		s.settle()
		s.wantSent(request, true, "ask first", "git checkout .")
		equal(t, "turns", s.story(), []string{"interrupted ask first", "completed tidy up"})
		equal(t, "what the turns added", [][]string{s.added("@1"), s.added("@2")}, [][]string{nil, {"agent"}})
		equal(t, "the file after the checkout", s.read("tracked.txt"), "committed\n")

		const edited = "committed\nafter the refusal\nbetween the calls"
		log := s.log()
		saved := slices.IndexFunc(log, func(snap coursedSnapshot) bool {
			return strings.TrimSpace(s.Sessgit(s.dir, "show", snap.Commit+":tracked.txt").Stdout) == edited
		})
		if saved < 0 {
			t.Fatal("the edit between the calls is in no snapshot")
		}
		equal(t, "writers", s.writers(log[saved].Commit, "tracked.txt")[1:], []string{"after the refusal: user", "between the calls: user"})
		equal(t, "what its snapshot added", s.added(log[saved].Commit), []string{"between the calls"})
		s.MustSessgit(s.dir, "restore", log[saved].Commit, "tracked.txt")
		equal(t, "the file, restored", s.read("tracked.txt"), edited+"\n")
	})
}

func TestE2ETerminalSubagentsAndBackgroundShells(t *testing.T) {
	eachSitting(t, claudeAndCodex(), func(t *testing.T, s sitting) {
		s.delegate()
		s.leaveAShellRunning()
		equal(t, "turns", s.story(), []string{"completed delegate", "completed what came of it", "completed start a job", "completed is it done"})
	})
}

func (s sitting) delegate() {
	const task = "RUN: expr 7000 + 654 | tee sub.txt"
	s.ui.Send("delegate ;; AGENT: " + task)
	answer := s.model.Await(func(r model.Request) bool { return r.Prompt == task && r.Reply != "" }).Reply
	s.ui.Finish(func(r model.Request) bool { return r.Holds("delegate") && r.Holds(answer) })
	request := s.ask("what came of it")
	s.wantSent(request, true, answer)
	equal(s.t, "the subagent's file", s.writers("sub.txt"), []string{"7654: agent@1"})

	type message struct{ Role, Text string }
	for _, m := range ask[struct{ Messages []message }](s.user, s.dir, "context").Messages {
		equal(s.t, "the parent's context has the child's "+m.Text, m.Text == task || strings.Contains(m.Text, "\n7654"), false)
	}
	parents := ask[[]listedSession](s.user, s.dir, "list")
	children := slices.DeleteFunc(ask[[]listedSession](s.user, s.dir, "list", "--all"), func(l listedSession) bool { return l.ParentID != parents[0].ID })
	if len(parents) != 1 || len(children) != 1 {
		s.t.Fatalf("the sessions are %+v, and the children %+v", parents, children)
	}
	equal(s.t, "the child's turns", s.story(children[0].ID), []string{"completed " + task})
}

func (s sitting) leaveAShellRunning() {
	// The job also ends if the test does, and its folder goes.
	s.ask("start a job ;; START: while [ -e $PWD -a ! -e ../go ]; do sleep 0.1; done; echo late > job.txt")
	testutil.WriteFiles(s.t, s.Temp, map[string]string{"go": ""})
	s.ui.Until("the job has written", func() bool { return s.has("job.txt") && s.read("job.txt") != "" })
	if s.agent == agents.ClaudeCode { // Only it tells the model.
		s.ui.Finish(func(r model.Request) bool { return r.Holds("job.txt") && r.Holds("completed (exit code 0)") })
	}
	s.wantSent(s.ask("is it done"), true, "start a job")
	type doubted struct {
		By       string
		Doubtful bool
	}
	line := ask[[]doubted](s.user, s.dir, "blame", "job.txt")[0]
	equal(s.t, "the job's line is the user's beyond doubt", line.By == "user" && !line.Doubtful, false)
}
