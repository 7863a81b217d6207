package acp

import (
	"slices"
	"strings"
	"testing"
)

func TestUnknownMethodsFieldsAndNumbersPassIntact(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	const odd = `{"z":18446744073709551617, "a":1.0e2,"html":"<&>\u00e9","sessionId":"inner"}`
	r.editor.write(call("_vendor/thing", sessionParams(id).with("odd", odd)).with("id", "90071992547409930001"))
	got := r.agent.expect("_vendor/thing")
	native := got.session()
	holds(t, native, "native-")
	equal(t, got.params.at("odd"), odd)
	r.agent.reply(got, sessionParams(native).with("odd", odd))
	equal(t, r.editor.answerTo("90071992547409930001").result, sessionParams(id).with("odd", odd))

	update := newUpdate("hologram").with("odd", odd)
	r.agent.update(native, update)
	equal(t, r.editor.expect(methodUpdate).params, sessionParams(id).with("update", update))

	request := r.request("no/such", "{}")
	r.agent.write(response(r.agent.expect("no/such").id, "", fail(-32601, "no")))
	equal(t, r.editor.answerTo(request).err, `{"code":-32601,"message":"no"}`)
}

func TestAHugeImageIsRelayedRecordedAndReplayed(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	image := raw(`{"type":"image","mimeType":"image/png","data":"` + strings.Repeat("QUJD", 3<<20) + `"}`)
	request := r.request("session/prompt", sessionParams(id).with("prompt", array(image)))
	prompt := r.agent.expect("session/prompt")
	equal(t, prompt.params.at("prompt.0"), image)
	r.end(request, prompt, "end_turn")
	r.load(id)
	equal(t, r.editor.expect(methodUpdate).params.at("update.content"), image)
}

func TestALineOverTheLimitIsRefusedAndTheNextIsRead(t *testing.T) {
	input := `{"id":7,"method":"big","params":"` + strings.Repeat("x", 2<<20) + "\"}\n\r\n\ufeff{\"method\":\"next\"}\r\n{\"method\":\"last\"}"
	var got []string
	for m, err := range messages(strings.NewReader(input), 1<<20) {
		if got = append(got, m.method+string(m.id)); err != nil {
			got = append(got, err.Error())
		}
	}
	equal(t, strings.Join(got, "|"), "big7|the message is longer than 1 MiB: send a link in place of so large a file|next|last")
}

func TestBadLinesGetTheProtocolsAnswer(t *testing.T) {
	r := newWorld(t).start(setup{})
	for line, code := range map[raw]int64{
		`{"id":1,`: codeParse, `[1]`: codeBadRequest, `7`: codeBadRequest, `{}`: codeBadRequest, `{"id":{},"method":"x"}`: codeBadRequest,
	} {
		r.editor.write(line)
		equal(t, r.editor.answerTo("null").err.get("code").Int(), code)
	}
	r.editor.write(raw(strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)))
	equal(t, r.editor.answerTo("null").err.get("code").Int(), codeParse)
	id := r.newSession()
	r.refused(codeBadParams, "session/new", `{"cwd":"relative"}`)
	r.refused(codeBadParams, "session/new", `[1]`)
	r.refused(codeBadParams, "session/prompt", sessionParams(id))
	r.refused(codeBadParams, "session/prompt", "null")
	r.refused(codeNotFound, "session/prompt", promptParams("nobody", "hi"))
	r.refused(codeNotFound, "session/load", r.about("acp_../../../../x"))
	r.agent.write("Welcome to the agent!")
	r.turn(id, "still here")
	holds(t, r.log.String(), "was left out")
	lacks(t, linesOf(r.editor.all()), "Welcome")
}

func TestVersionOneIsPinnedAndCapabilitiesAreMerged(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{capabilities: `{"promptCapabilities":{"image":true},"sessionCapabilities":{"archive":{},"novel":{}}}`}))
	equal(t, r.agent.expect("initialize").params.at("protocolVersion"), "1")
	equal(t, r.hello.at("agentCapabilities"), `{"promptCapabilities":{"image":true},"sessionCapabilities":{"novel":{},"list":{},"resume":{},"close":{},"delete":{},"fork":{}},"loadSession":true,"_meta":{"sessgit":{"fork":{},"harnesses":["fake"]}}}`)
}

func TestHarnessesArePickedByMeta(t *testing.T) {
	w := newWorld(t)
	agents := func() setup {
		return setup{agents: []*fakeAgent{
			{name: "one", capabilities: `{"promptCapabilities":{"image":true,"audio":true},"mcpCapabilities":{"http":true}}`},
			{name: "two", capabilities: `{"promptCapabilities":{"image":true}}`},
		}}
	}
	s := agents()
	r := w.start(s)
	equal(t, r.hello.at("agentCapabilities.promptCapabilities"), `{"image":true}`)
	lacks(t, r.hello, "mcpCapabilities")
	r.refused(codeBadParams, "session/new", r.place().withText("_meta.harness", "three"))
	r.turn(r.ok("session/new", r.place().with("_meta.harness", "7")).text("sessionId"), "first")
	id := r.ok("session/new", r.place().withText("_meta.harness", "two")).text("sessionId")
	r.agent = s.agents[1]
	r.turn(id, "second")
	equal(t, must(w.session("second").Info(t.Context())).Harness, "two")
	r.leave()

	s = agents()
	r = w.start(s)
	r.load(id)
	r.agent = s.agents[1]
	r.turn(id, "third")
	equal(t, s.agents[0].count("session/new"), 0)
}

func TestRequestIDsAreKeptApartAndCancelsFollowThem(t *testing.T) {
	r := newWorld(t).start(setup{})
	r.editor.write(call("_slow", "{}").with("id", `"é"`))
	slow := r.agent.expect("_slow")
	r.newSession()
	r.editor.write(call("$/cancel_request", `{"requestId":"\u00e9"}`))
	equal(t, r.agent.expect("$/cancel_request").params.at("requestId"), slow.id)

	r.agent.write(call("elicitation/create", raw("{}").with("requestId", slow.id)).with("id", "0"))
	asked := r.editor.expect("elicitation/create")
	equal(t, asked.params.at("requestId"), `"é"`)
	r.agent.write(call("$/cancel_request", `{"requestId":0}`))
	equal(t, r.editor.expect("$/cancel_request").params.at("requestId"), asked.id)
	r.editor.reply(asked, `{"action":"decline"}`)
	equal(t, r.agent.answerTo("0").result, `{"action":"decline"}`)
	r.agent.reply(slow, "null")
	equal(t, r.editor.answerTo(`"é"`).result, "null")
}

func TestSessionIDsAreTranslatedAndASubagentsPass(t *testing.T) {
	r := newWorld(t).start(setup{})
	id := r.newSession()
	equal(t, len(id), len("acp_")+16)
	native := r.turn(id, "hi").session()
	for _, method := range []string{methodPermission, "fs/read_text_file", "terminal/create", "_vendor/ask"} {
		r.agent.write(call(method, sessionParams(native)).with("id", "1"))
		equal(t, r.editor.expect(method).session(), id)
	}
	r.agent.say("child", "from a subagent")
	r.editor.take(func(m message) bool { return m.session() == "child" })
	r.editor.write(call("session/cancel", sessionParams("child")))
	equal(t, r.agent.expect("session/cancel").session(), "child")
	r.refused(codeNotFound, "session/prompt", promptParams(native, "past the recorder"))
	lacks(t, linesOf(r.agent.all()), id)
}

func TestEarlyUpdatesWaitForTheNewSessionAndOpenNoTurn(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{manual: []string{"session/new"}}))
	request := r.request("session/new", r.place())
	opening := r.agent.expect("session/new")
	r.agent.say("n1", "welcome")
	r.agent.write(call("fs/read_text_file", sessionParams("n1")).with("id", "5"))
	r.editor.reply(r.editor.expect("fs/read_text_file"), "{}")
	r.agent.answerTo("5")
	r.agent.reply(opening, `{"sessionId":"n1","models":{"currentModelId":"m1"}}`)
	r.agent.say("n1", " back")
	answer := r.editor.answerTo(request)
	holds(t, answer.result, "m1")
	first := r.editor.expect(methodUpdate)
	equal(t, first.session(), answer.result.text("sessionId"))
	equal(t, first.params.text("update.content.text"), "welcome")
	equal(t, slices.Index(r.editor.all(), answer) < slices.Index(r.editor.all(), first), true)
	r.leave()
	equal(t, strings.ReplaceAll(r.conversation(""), "|assistant:", ""), "assistant:welcome back")
	equal(t, must(r.session("").Info(t.Context())).Turns, 0)
}

func TestALoginErrorPassesAndCreatesNothing(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{manual: []string{"session/new"}}))
	const login = `{"code":-32000,"message":"Log in","data":{"how":"key"}}`
	request := r.request("session/new", r.place())
	r.agent.write(response(r.agent.expect("session/new").id, "", rpcError(login)))
	equal(t, r.editor.answerTo(request).err, login)
	_, err := r.store().Snapshots()
	equal(t, err != nil, true)
}
