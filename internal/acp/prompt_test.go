package acp

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// toolTurn is a turn with a thought, a plan, a terminal, an edit, a notice and a call left open.
func (r *rig) toolTurn(id string) {
	request, prompt := r.begin(id, "build")
	native := prompt.session()
	r.agent.update(native, chunk(userChunk, textBlock("build")))
	r.agent.update(native, `{"sessionUpdate":"plan","entries":[]}`)
	r.agent.update(native, `{"sessionUpdate":"plan_removed","planId":"p"}`)
	r.agent.update(native, `{"sessionUpdate":"notice","severity":"info","title":"live only"}`)
	r.agent.update(native, chunk(thoughtChunk, textBlock("pondering")))
	r.agent.say(native, "Running.")
	r.agent.update(native, `{"sessionUpdate":"tool_call","toolCallId":"c1","title":"make","kind":"execute"}`)
	r.agent.update(native, `{"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"in_progress","rawInput":{"command":"make"},"content":[{"type":"terminal","terminalId":"t1"}]}`)
	r.agent.write(call("terminal/output", sessionParams(native).withText("terminalId", "t1")).with("id", "1"))
	r.editor.reply(r.editor.expect("terminal/output"), `{"output":"built","truncated":false}`)
	r.agent.answerTo("1")
	r.agent.update(native, `{"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"completed"}`)
	r.agent.update(native, `{"sessionUpdate":"tool_call","toolCallId":"c2","title":"edit","status":"completed","content":[{"type":"diff","path":"/a","newText":"x"}]}`)
	r.agent.update(native, `{"sessionUpdate":"tool_call","toolCallId":"c3","title":"hang","status":"in_progress"}`)
	for _, total := range []raw{"0.25", "0.5", "0.5"} {
		r.agent.update(native, raw(`{"sessionUpdate":"usage_update","used":9,"size":99,"cost":{"currency":"USD"}}`).with("cost.amount", total))
	}
	r.agent.say(native, "Done.")
	r.agent.reply(prompt, `{"stopReason":"end_turn","usage":{"totalTokens":130,"inputTokens":100,"outputTokens":30,"cachedReadTokens":40}}`)
	r.editor.answerTo(request)
}

func TestATurnIsJournalledInTheCommonShapeAndReplaysAsHistory(t *testing.T) {
	w := newWorld(t)
	r := w.start(setup{})
	id := r.newSession()
	r.toolTurn(id)
	equal(t, w.conversation("build"), "user:build|assistant:Running.|toolResult:built|assistant:|toolResult:|assistant:|assistant:Done.")
	first := must(w.session("build").Context(t.Context())).Messages[1]
	equal(t, first.ThinkingText+" "+first.ToolCalls[0].Name+" "+first.ToolCalls[0].Arguments, `pondering execute {"command":"make"}`)
	snap := w.snapshot("build", "@1")
	equal(t, snap.Session.Turn.Reply, "Done.")
	equal(t, snap.Session.Usage, journal.Usage{Input: 60, Output: 30, CacheRead: 40, Cost: 0.5})
	r.leave()

	r = w.start(setup{})
	const history = "agent_thought_chunk:pondering|agent:Running.|tool_call:pending|tool_call_update:completedbuilt|" +
		"tool_call:pending|tool_call_update:completed|tool_call:pending|agent:Done.|tool_call_update:failed"
	equal(t, r.load(id), "user:build|plan:|"+history)
	holds(t, linesOf(r.editor.all()), `"type":"diff"`)
	lacks(t, linesOf(r.editor.all()), "terminal", "live only")
	r.leave()
	equal(t, w.start(setup{client: `{"plan":{}}`}).load(id), "user:build|plan:|plan_removed:|"+history)
	w.home.Fsck(w.store().Dir())
}

func TestTextSurvivesAnyChunking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "\n", "\"", "\\", "日本", "<&>", "\u2028", "😀", "\x00"}
	for range 100 {
		s, want := newScribe(), ""
		var entries []journal.Entry
		for range 1 + random.IntN(30) {
			piece := pieces[random.IntN(len(pieces))]
			want += piece
			entries = append(entries, s.take(chunk(agentChunk, textBlock(piece)), "")...)
			if random.IntN(5) == 0 {
				entries = append(entries, s.take(raw(`{"sessionUpdate":"tool_call"}`).withText("toolCallId", fmt.Sprint(random.IntN(3))), "")...)
			}
		}
		got := ""
		for update := range replay(append(entries, s.finish("")...), "") {
			got += update.text("content.text")
		}
		equal(t, got, want)
	}
}

func TestTheDiskIsCapturedBeforeTheResponse(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	r.write("by-user", "1")
	request, prompt := r.begin(id, "one")
	equal(t, r.conversation("one"), "user:one")
	r.write("by-agent", "2")
	r.agent.stop(prompt, "end_turn")
	r.agent.say(prompt.session(), "afterthought")
	r.editor.answerTo(request)
	r.write("too-late", "3")
	equal(t, r.files("one", "@1^"), "by-user")
	equal(t, r.files("one", "@1"), "by-agent\nby-user")
	r.editor.expect(methodUpdate)
	equal(t, r.editor.all()[len(r.editor.all())-1].method, methodUpdate)
}

func TestOnlyEndTurnIsCompleteAndARefusedTurnIsNotHandedOver(t *testing.T) {
	w := newWorld(t)
	r := w.start(setup{})
	id := r.newSession()
	reasons := []string{"end_turn", "max_tokens", "refusal", "cancelled", "error"}
	for i, want := range []journal.Status{journal.Completed, journal.Incomplete, journal.Failed, journal.Interrupted, journal.Failed} {
		request, prompt := r.begin(id, reasons[i])
		if reasons[i] == "error" {
			r.agent.write(response(prompt.id, "", fail(codeInternal, "boom")))
			equal(t, r.editor.answerTo(request).err.text("message"), "boom")
		} else {
			r.end(request, prompt, reasons[i])
		}
		snap := w.snapshot("end_turn", fmt.Sprint("@", i+1))
		equal(t, snap.Status(), want)
		equal(t, snap.Complete, i == 0)
	}
	r.leave()
	r = w.start(setup{})
	equal(t, r.load(id), "user:"+strings.Join(reasons, "|user:"))
	sent := r.turn(id, "next").params
	holds(t, sent, "max_tokens", "cancelled")
	lacks(t, sent, "refusal")
}

func TestCancelReleasesQuestionsFirstAndAnswersEachOnce(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	r.editor.write(call("session/cancel", sessionParams(id))) // idle
	request, prompt := r.begin(id, "go")
	r.refused(codeBadRequest, "session/prompt", promptParams(id, "second"))
	r.agent.write(call(methodPermission, sessionParams(prompt.session())).with("id", `"q"`))
	asked := r.editor.expect(methodPermission)
	before := len(r.agent.all())
	r.editor.write(call("session/cancel", sessionParams(id)))
	r.editor.reply(asked, `{"outcome":{"outcome":"cancelled"}}`)
	r.awaitIdle()
	got := r.agent.all()[before:]
	equal(t, len(got), 3)
	equal(t, got[0].id+got[0].result, `"q"{"outcome":{"outcome":"cancelled"}}`)
	equal(t, got[1].method+got[1].session(), "session/cancel"+prompt.session())
	equal(t, r.agent.count("session/cancel"), 1)
	r.agent.say(prompt.session(), "stopping")
	r.end(request, prompt, "cancelled")
	equal(t, r.conversation("go"), "user:go|assistant:stopping")
}

func TestAStalledDiskHoldsUpNeitherTheStreamNorOtherSessions(t *testing.T) {
	r := newWorld(t).start(setup{})
	id, waiting := r.newSession(), r.newSession()
	r.turn(waiting, "waiting")
	request, prompt := r.begin(id, "stalled")
	store := layout.Store(r.store().Dir())
	lock := must(store.LockSession(t.Context(), r.session("stalled").ID()))
	defer lock.Release()
	for i := range 200 {
		r.agent.update(prompt.session(), raw(`{"sessionUpdate":"tool_call","status":"completed"}`).withText("toolCallId", fmt.Sprint(i)))
	}
	for i := range 200 {
		equal(t, r.editor.take(func(m message) bool { return m.session() == id }).params.text("update.toolCallId"), fmt.Sprint(i))
	}
	r.turn(waiting, "meanwhile")

	// A prompt that is cancelled while it waits for the disk never reaches the agent.
	other := must(store.LockSession(t.Context(), r.session("waiting").ID()))
	defer other.Release()
	unsent := r.request("session/prompt", promptParams(waiting, "never sent"))
	r.editor.write(call("session/cancel", sessionParams(waiting)))
	r.awaitIdle()
	other.Release()
	equal(t, r.editor.answerTo(unsent).result.text("stopReason"), "cancelled")
	lacks(t, linesOf(r.agent.all()), "never sent")

	lock.Release()
	r.end(request, prompt, "end_turn")
	equal(t, r.snapshot("stalled", "@1").Session.Turn.ToolCalls, 200)
}

func TestADyingAgentFailsItsRequestsAndItsTurnIsKept(t *testing.T) {
	r := newWorld(t).start(setup{})
	request, prompt := r.begin(r.newSession(), "doomed")
	other := r.request("_slow", "{}")
	r.agent.expect("_slow")
	r.agent.say(prompt.session(), "half")
	r.write("partial", "x")
	_ = r.agent.out.Close()
	holds(t, r.editor.answerTo(request).err, "-32603", "the agent fake ended")
	holds(t, r.editor.answerTo(other).err, "-32603")
	holds(t, r.wait().Error(), "exit status 1")
	equal(t, r.conversation("doomed"), "user:doomed|assistant:half")
	equal(t, r.snapshot("doomed", "@1").Status(), journal.Failed)
	equal(t, r.files("doomed", "@1"), "partial")
}

func TestAnEditorThatLeavesMidTurnLosesNothing(t *testing.T) {
	r := newWorld(t).start(setup{})
	_, prompt := r.begin(r.newSession(), "left")
	r.agent.say(prompt.session(), "half")
	r.leave()
	equal(t, r.conversation("left"), "user:left|assistant:half")
	equal(t, r.snapshot("left", "@1").Status(), journal.Interrupted)
}

func TestTheConversationGoesOnWhenRecordingFails(t *testing.T) {
	w := newWorld(t)
	w.write("file", "")
	r := w.start(setup{Config: Config{Store: filepath.Join(w.dir, "file", "store")}, client: `{"session":{"notices":{}}}`})
	id := r.newSession()
	holds(t, r.editor.expect(methodUpdate).params, `"notice"`, "not fully recorded")
	r.turn(id, "one")
	r.turn(id, "two")

	r = w.start(setup{})
	id = r.newSession()
	r.turn(id, "kept")
	moved := w.dir + "-away"
	equal(t, os.Rename(w.dir, moved), nil)
	r.turn(id, "no files")
	holds(t, linesOf(r.editor.all()), "[sessgit] This session is not fully recorded")
	equal(t, os.Rename(moved, w.dir), nil)
	lacks(t, r.turn(id, "back").params, "kept")
	equal(t, w.conversation("kept"), "user:kept|assistant:re kept|user:no files|assistant:re no files|user:back|assistant:re back")
}

func TestInTheHomeFolderOnlyTheConversationIsRecorded(t *testing.T) {
	w := newWorld(t)
	w.dir = w.home.Dir
	r := w.start(setup{})
	id := r.newSession()
	holds(t, r.editor.expect(methodUpdate).params, "Only the conversation is recorded", "home folder")
	r.turn(id, "hi")
	equal(t, w.snapshot("hi", "@1").Files.IsZero(), true)
	r.leave()
	r = w.start(setup{})
	equal(t, r.titles(w.place()), `["hi"]`)
	equal(t, r.load(id), "user:hi|agent:re hi")
}

func TestSecretsReachTheAgentAndNeverTheStore(t *testing.T) {
	w := newWorld(t)
	servers := func(secret string) raw {
		return raw(`[{"name":"db","command":"db","args":[],"env":[{"name":"KEY","value":"` + secret + `"}]}]`)
	}
	r := w.start(with(fakeAgent{capabilities: `{"loadSession":true}`}))
	r.ok("authenticate", `{"methodId":"key","_meta":{"key":"hunter-auth"}}`)
	id := r.ok("session/new", w.place().with("mcpServers", servers("hunter-new"))).text("sessionId")
	r.turn(id, "findable")
	r.ok("session/load", w.about(id).with("mcpServers", servers("hunter-load")))
	r.turn(r.ok("session/fork", w.about(id).with("mcpServers", servers("hunter-fork"))).text("sessionId"), "more")
	r.leave()
	holds(t, linesOf(r.agent.all()), "hunter-auth", "hunter-new", "hunter-load", "hunter-fork")
	everything := w.home.Git(w.store().Dir(), "cat-file", "--batch-all-objects", "--batch") + fmt.Sprint(testutil.ReadTree(t, w.home.Temp))
	holds(t, everything, "findable")
	lacks(t, everything, "hunter")
}

func TestAPromptIsRefusedWhileAnotherProgramHoldsATurn(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	r.turn(id, "one")
	turn := must(r.session("one").Begin(t.Context(), session.Input{Prompt: "elsewhere"}))
	r.refused(codeBadRequest, "session/prompt", promptParams(id, "refused"))
	must(turn.End(t.Context(), session.Outcome{Reply: "done there"}))
	holds(t, r.turn(id, "two").params, "done there")
}

func TestUsageIsReadInEachAgentsWay(t *testing.T) {
	want := journal.Usage{Input: 60, Output: 30, CacheRead: 40, Reasoning: 5}
	for usage, name := range map[raw]string{
		`{"totalTokens":130,"inputTokens":100,"outputTokens":30,"cachedReadTokens":40,"thoughtTokens":5}`: "",
		`{"totalTokens":130,"inputTokens":60,"outputTokens":30,"cachedReadTokens":40,"thoughtTokens":5}`:  "",
		`{"totalTokens":130,"inputTokens":60,"outputTokens":25,"cachedReadTokens":40,"thoughtTokens":5}`:  "",
		`{"totalTokens":125,"inputTokens":100,"outputTokens":25,"cachedReadTokens":40,"thoughtTokens":5}`: "gemini-cli",
	} {
		equal(t, usageOf(usage, &agent{hello: raw("{}").withText("agentInfo.name", name)}), want)
	}
}
