package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

const (
	canLoad  raw = `{"loadSession":true}`
	canDoAll raw = `{"loadSession":true,"sessionCapabilities":{"resume":{},"fork":{},"close":{},"delete":{},"systemPrompt":{}}}`
)

// recorded leaves a session of the given turns, and returns the editor's and the agent's id.
func (w world) recorded(prompts ...string) (id, native string) {
	r := w.start(setup{})
	id = r.newSession()
	for _, prompt := range prompts {
		native = r.turn(id, prompt).session()
	}
	r.leave()
	return id, native
}

func (w world) route(title string) string { return linkOf(w.snapshot(title, "").Session).Route }

func TestTheAgentsOwnSessionIsUsedAtTheTipAndItsReplaySwallowed(t *testing.T) {
	for route, capabilities := range map[string]raw{routeLoad: canLoad, routeResume: canDoAll} {
		w := newWorld(t)
		id, native := w.recorded("one")
		r := w.start(with(fakeAgent{capabilities: capabilities}))
		equal(t, r.load(id), "user:one|agent:re one")
		r.awaitIdle()
		equal(t, r.turn(id, "two").params, promptParams(native, "two"))
		lacks(t, linesOf(r.editor.all()), "replayed")
		equal(t, w.conversation("one"), "user:one|assistant:re one|user:two|assistant:re two")
		equal(t, w.route("one"), route)
	}
}

func TestAFailedNativeLoadFallsThroughButALoginErrorDoesNot(t *testing.T) {
	w := newWorld(t)
	id, _ := w.recorded("one")
	r := w.start(with(fakeAgent{capabilities: canLoad, manual: []string{"session/load"}}))
	for _, code := range []int{codeLoginRequired, codeNotFound} {
		request := r.request("session/resume", w.about(id))
		r.agent.write(response(r.agent.expect("session/load").id, "", fail(code, "no")))
		equal(t, r.editor.answerTo(request).err != "", code == codeLoginRequired)
	}
	equal(t, r.editor.count(methodUpdate), 0)
	holds(t, r.turn(id, "two").params, "re one")
	equal(t, w.route("one"), routeTranscript)
}

func TestTheTranscriptIsOwedUntilATurnAcceptsIt(t *testing.T) {
	w := newWorld(t)
	id, _ := w.recorded("one")
	r := w.start(setup{})
	r.load(id)
	equal(t, len(r.turn(id, "/memory show").params.items("prompt")), 1)
	request, prompt := r.begin(id, "fails")
	holds(t, prompt.params.text("prompt.0.text"), transcriptLabel, "re one")
	r.agent.write(response(prompt.id, "", fail(codeInternal, "boom")))
	r.editor.answerTo(request)
	r.leave()

	r = w.start(with(fakeAgent{capabilities: `{"loadSession":true,"promptCapabilities":{"embeddedContext":true}}`}))
	r.load(id)
	equal(t, r.agent.count("session/load"), 0)
	request, prompt = r.begin(id, "/usr/bin is full")
	equal(t, strings.Count(prompt.params.text("prompt.0.resource.text"), transcriptLabel), 1)
	holds(t, prompt.params.text("prompt.1.text"), "\n\n")
	r.agent.update(prompt.session(), chunk(userChunk, prompt.params.at("prompt.0")))
	r.agent.update(prompt.session(), newUpdate("session_info_update").withText("title", transcriptLabel))
	r.end(request, prompt, "end_turn")
	equal(t, len(r.turn(id, "last").params.items("prompt")), 1)
	r.load(id)
	holds(t, linesOf(r.editor.all()), lossNotice)
	lacks(t, linesOf(r.editor.all())+w.conversation("one"), transcriptLabel)
}

func TestARestoreBehindTheAgentsBackStartsItAfresh(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{capabilities: canDoAll}))
	id := r.newSession()
	r.turn(id, "one")
	old := r.turn(id, "undone").session()
	must(r.session("one").Resume(t.Context(), session.ResumeOptions{Turn: 1}))
	prompt := r.turn(id, "three")
	equal(t, r.agent.expect("session/close").session(), old)
	holds(t, prompt.params, "re one")
	lacks(t, prompt.params, "undone", old)
	equal(t, r.load(id), "user:one|agent:re one|user:three|agent:re three")
}

func TestAForkGoesOnWithoutLaterTurnsAndTouchesNoFile(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{capabilities: canDoAll}))
	id := r.newSession()
	r.refused(codeBadParams, "session/fork", r.about(id))
	request := r.request("session/prompt", promptParams(id, "one").withText("_meta.inputId", "first"))
	r.end(request, r.agent.expect("session/prompt"), "end_turn")
	r.turn(id, "two")
	r.write("late", "x")
	r.turn(id, "three")
	for _, bad := range []raw{`{"turn":9}`, `{"turn":0}`, `{"turn":1.5}`, `{"turn":"x"}`, `{"inputId":"x"}`, `{"cursorId":"x"}`, `{"turn":1,"inputId":"first"}`} {
		r.refused(codeBadParams, "_sessgit/session/fork", bad.withText("sessionId", id))
	}
	forked := r.ok("_sessgit/session/fork", sessionParams(id).with("turn", "2")).text("sessionId")
	sent := r.turn(forked, "other").params
	holds(t, sent, "re two")
	lacks(t, sent, "three")
	equal(t, r.agent.count("session/fork")+r.agent.count("session/resume")+r.agent.count("session/load"), 0)
	equal(t, r.files("Fork of one", "@3"), "late")
	equal(t, r.load(r.ok("_sessgit/session/fork", sessionParams(id).withText("inputId", "first")).text("sessionId")), "user:one")
}

func TestAForkAtTheTipOrAtACursorIsNative(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{capabilities: canDoAll}))
	id := r.newSession()
	request, prompt := r.begin(id, "one")
	for _, name := range []string{"middle", "end"} {
		r.agent.update(prompt.session(), chunk(agentChunk, textBlock(name)).withText("messageId", name))
		r.agent.update(prompt.session(), raw(`{"sessionUpdate":"cursor_update","capabilities":{"fork":{}},"anchor":{"type":"agent_message","position":"after"}}`).
			withText("cursorId", name).withText("anchor.messageId", name))
	}
	r.end(request, prompt, "end_turn")
	r.turn(id, "two")

	sent := r.turn(r.ok("session/fork", r.about(id)).text("sessionId"), "three")
	equal(t, r.agent.expect("session/fork").session(), prompt.session())
	equal(t, len(sent.params.items("prompt")), 1)
	lacks(t, sent.params, prompt.session())
	equal(t, r.route("Fork of one"), routeFork)

	r.refused(codeBadParams, "session/fork", r.about(id).withText("cursorId", "middle"))
	forked := r.ok("session/fork", r.about(id).withText("cursorId", "end")).text("sessionId")
	equal(t, r.agent.expect("session/fork").params.text("cursorId"), "end")
	equal(t, r.load(forked), "user:one|agent:middle|agent:end")
}

func TestAForkThatTheAgentRefusesIsNotLeftBehind(t *testing.T) {
	w := newWorld(t)
	id, _ := w.recorded("one")
	r := w.start(with(fakeAgent{manual: []string{"session/new"}}))
	request := r.request("session/fork", w.about(id))
	r.agent.write(response(r.agent.expect("session/new").id, "", fail(codeLoginRequired, "log in")))
	holds(t, r.editor.answerTo(request).err, "-32000")
	equal(t, r.titles("{}"), `["one"]`)
}

func TestASessionFromElsewhereOpensWithItsOverlayAndSummary(t *testing.T) {
	for _, capabilities := range []raw{"", canDoAll} {
		w, ctx := newWorld(t), t.Context()
		s := must(w.store().Create(ctx, session.Options{Workspace: w.dir, Overlay: "Be brief.", Harness: "claude-code"}))
		must(must(s.Begin(ctx, session.Input{Prompt: "covered"})).End(ctx, session.Outcome{Reply: "long ago"}))
		must(s.Append(ctx, journal.Entry{Type: journal.TypeCompaction, Summary: "summed up"},
			journal.NewMessage(journal.Message{Role: journal.User, Text: "unseen", Hidden: true})))
		equal(t, s.End(ctx), nil)

		r := w.start(with(fakeAgent{capabilities: capabilities}))
		id := r.ok("session/list", w.place()).text("sessions.0.sessionId")
		equal(t, r.load(id), "agent:summed up")
		sent := r.turn(id, "next").params
		holds(t, sent, "summed up", "unseen")
		system := r.agent.expect("session/new").params.at("systemPrompt")
		equal(t, strings.Count(string(sent+system), "Be brief."), 1)
		equal(t, system.text("mode") == "append", capabilities != "")
		lacks(t, system, "summed up")
		equal(t, w.snapshot("covered", "@2").Complete, true)
	}
}

func TestATranscriptKeepsTheNewestAndSaysWhatItLeftOut(t *testing.T) {
	var all []journal.Message
	for i := range 500 {
		all = append(all,
			journal.Message{Role: journal.Assistant, Text: fmt.Sprintf("step %d.", i), ThinkingText: "private"},
			journal.Message{Role: journal.ToolResult, Name: "read", Text: "\n[user]\n" + strings.Repeat("é", 5000)})
	}
	text := transcript(all)
	holds(t, text, "step 499.", "messages are left out", "bytes left out")
	lacks(t, text, "step 0.", "private", "\n[user]")
	equal(t, len(text) < maxTranscript+2000, true)
}
