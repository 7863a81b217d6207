//go:build e2e

package recorder

import (
	"slices"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil/agents"
	"github.com/sessgit/sessgit/internal/testutil/model"
)

// One sitting has all the ways to steer a conversation. The goal comes first, when no prompt has begun a session.
func TestE2ETerminalCommandsGiveTheTurnsThatAPersonCounts(t *testing.T) {
	eachSitting(t, claudeAndCodex(), func(t *testing.T, s sitting) {
		s.setAGoal()
		s.queueAMessage()
		s.runAShellCommand()
		s.rewind()
		s.compact()
		want := []string{
			"completed /goal plant a quince",
			"completed dig a bed, queued and water it",
			"completed !expr 4000 + 321",
			"completed what did it print",
			"completed fell the tree, dropped",
			"completed prune the tree, compacted",
			"completed after the summary",
		}
		equal(t, "turns", s.story(), want)
		first := ask[[]listedSession](s.user, s.dir, "list")[0].ID
		s.clear()
		equal(t, "the turns before /clear", s.story(first), want)
		s.ui.Quit()
		equal(t, "sessions", len(ask[[]listedSession](s.user, s.dir, "list")), 2)
		s.MustSessgit(s.dir, "verify")
	})
}

func (s sitting) setAGoal() {
	s.ui.Send("/goal plant a quince ;; RUN: echo quince > goal.txt ;; thanks")
	s.ui.Await(`Goal achieved`)
	s.ui.AwaitIdle()
	s.settle()
	replies := slices.DeleteFunc(s.model.Requests(), func(r model.Request) bool { return r.Aside || r.Reply == "" })
	equal(s.t, "the goal's rounds", len(replies), 2)
	equal(s.t, "the goal's file", s.writers("goal.txt"), []string{"quince: agent@1"})
}

func (s sitting) queueAMessage() {
	s.ui.Send("dig a bed ;; RUN: echo dug > bed.txt ;; HOLD: digging ;; THEN: true") // Claude Code takes a message into a turn only after a call.
	s.model.AwaitHold("digging")
	s.ui.Send("and water it ;; RUN: echo watered >> bed.txt")
	s.ui.Await(`Queued|to be submitted`)
	s.model.Release("digging")
	request := s.ui.Finish(func(r model.Request) bool { return r.Holds("and water it") })
	s.settle()
	s.wantSent(request, true, "plant a quince", "dig a bed", "and water it")
	equal(s.t, "the work around a queued message", s.writers("bed.txt"), []string{"dug: agent@2", "watered: agent@2"})
}

func (s sitting) runAShellCommand() {
	before := s.model.Last().Reply
	s.ui.Send("!expr 4000 + 321")
	s.ui.Await(`4321`)
	if s.agent == agents.ClaudeCode { // Only it has the model answer.
		s.ui.Finish(func(r model.Request) bool { return r.Holds("4321") })
	}
	s.ui.AwaitIdle()
	s.wantSent(s.ask("what did it print"), true, "4321")
	equal(s.t, "the reply before the command", s.turns(s.dir)[1].Reply, before)
}

func (s sitting) rewind() {
	const regretted = "fell the tree ;; RUN: echo felled > tree.txt"
	s.ask(regretted)
	s.ui.Rewind(regretted)
	request := s.ask("prune the tree")
	s.wantSent(request, true, "what did it print")
	s.wantSent(request, false, "fell the tree")
	equal(s.t, "the dropped turn's file", s.writers("tree.txt"), []string{"felled: agent@5"})
}

func (s sitting) compact() {
	s.ui.Send("/compact")
	s.ui.Await(`Compacted \(|Context compacted`)
	s.ui.AwaitIdle()
	request := s.ask("after the summary")
	s.wantSent(request, true, "Summary of the work so far.")
	s.wantSent(request, false, s.turns(s.dir)[1].Reply)
}

func (s sitting) clear() {
	s.ui.Send("/clear")
	s.ui.Until("the conversation has left the screen", func() bool { return !s.ui.Shows(`after the summary`) })
	s.ui.AwaitReady()
	request := s.ask("start afresh ;; RUN: echo fresh >> bed.txt")
	s.wantSent(request, false, "after the summary", "Summary of the work so far.")
	equal(s.t, "the turns after /clear", s.story(), []string{"completed start afresh"})
	equal(s.t, "writers across /clear", s.writers("bed.txt"), []string{"dug: agent@2", "watered: agent@2", "fresh: agent@1"})
	cleared := slices.ContainsFunc(s.log(), func(snap coursedSnapshot) bool { return slices.ContainsFunc(snap.Events, isClear) })
	equal(s.t, "log shows the /clear", cleared, true)
}

func TestE2ETerminalClaudeCodeRewindsItsOwnFiles(t *testing.T) {
	eachSitting(t, []string{agents.ClaudeCode}, func(t *testing.T, s sitting) {
		s.ask("only talk")
		regretted := "write it down ;; WRITE: " + s.dir + "/note.txt"
		s.ask(regretted)
		equal(t, "writers", s.writers("note.txt"), []string{"written: agent@2"})
		s.ui.Rewind(regretted)
		s.ui.Until("the file has gone", func() bool { return !s.has("note.txt") })
		s.wantSent(s.ask("think again"), false, "write it down")
		equal(t, "turns", s.story(), []string{"completed only talk", "completed write it down, dropped", "completed think again"})
		equal(t, "what the next turn changed", s.MustSessgit(s.dir, "diff", "@3"), "")
		equal(t, "the dropped turn's file", s.MustSessgit(s.dir, "show", "@2:note.txt"), "written")
	})
}
