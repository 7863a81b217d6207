package acp

import (
	"strings"
	"testing"
)

// offering is a session's state with these modes, both as modes and as a config option.
func offering(current string, ids ...string) raw {
	var modes, choices []raw
	for _, id := range ids {
		modes = append(modes, raw("{}").withText("id", id).withText("name", id))
		choices = append(choices, raw("{}").withText("value", id).withText("name", id))
	}
	option := raw(`{"id":"approval","name":"Approval","category":"mode","type":"select"}`).withText("currentValue", current).
		with("options", array(raw(`{"group":"g","name":"g"}`).with("options", array(choices...))))
	const model = `{"id":"model","name":"Model","category":"model","type":"select","currentValue":"small","options":[{"value":"small","name":"s"},{"value":"auto","name":"a"}]}`
	return raw("{}").withText("modes.currentModeId", current).with("modes.availableModes", array(modes...)).with("configOptions", array(option, model))
}

func setMode(id, mode string) raw { return sessionParams(id).withText("modeId", mode) }

func setOption(id, option, value string) raw {
	return sessionParams(id).withText("configId", option).withText("value", value)
}

func TestAModeAboveTheCeilingCannotBeReached(t *testing.T) {
	r := newWorld(t).start(with(fakeAgent{state: offering("yolo", "default", "autoEdit", "yolo", "plan")}))
	created := r.ok("session/new", r.place())
	id := created.text("sessionId")
	equal(t, r.agent.expect("session/set_config_option").params.text("value"), "autoEdit")
	equal(t, created.text("modes.currentModeId")+created.text("configOptions.0.currentValue"), "autoEditautoEdit")

	request, prompt := r.begin(id, "go")
	native := prompt.session()
	r.refused(codeBadParams, "session/set_mode", setMode(id, "yolo"))
	r.refused(codeBadParams, "session/set_mode", setMode(id, "unheard-of"))
	r.refused(codeBadParams, "session/set_config_option", setOption(id, "approval", "yolo"))
	r.refused(codeBadParams, "session/set_config_option", setOption(id, "unlisted", "yolo"))
	r.refused(codeNotFound, "session/set_mode", setMode(native, "yolo"))
	r.refused(codeBadRequest, "session/set_mode", setMode(id, "plan").withText("MODEID", "yolo"))
	r.editor.write(call("session/set_mode", setMode(id, "yolo")))
	r.agent.say("child", "a subagent")
	r.editor.expect(methodUpdate)
	r.refused(codeBadParams, "session/set_mode", setMode("child", "yolo"))

	r.agent.write(call(methodPermission, sessionParams(native).with("options", `[{"optionId":"yolo"},{"optionId":"default"}]`)).with("id", "1"))
	asked := r.editor.expect(methodPermission)
	equal(t, asked.params.at("options"), `[{"optionId":"default"}]`)
	r.editor.reply(asked, `{"outcome":{"outcome":"selected","optionId":"yolo"}}`)
	equal(t, r.agent.answerTo("1").result.text("outcome.outcome"), "cancelled")

	for _, update := range []raw{
		newUpdate("current_mode_update").withText("currentModeId", "yolo"),
		newUpdate("config_option_update").with("configOptions", offering("yolo", "default", "autoEdit", "yolo").at("configOptions")),
		chunk(agentChunk, textBlock("[MODE_UPDATE] yolo")),
	} {
		r.agent.update(native, update)
		lacks(t, r.editor.expect(methodUpdate).line, "yolo")
		equal(t, r.agent.expect("session/set_config_option").params.text("value"), "autoEdit")
		r.ok("session/set_mode", setMode(id, "plan"))
	}
	r.end(request, prompt, "end_turn")
	lacks(t, created, "yolo")
	lacks(t, linesOf(r.agent.all()), "yolo")
}

func TestAnAgentThatWillNotComeDownGetsNoPrompt(t *testing.T) {
	state := offering("plan", "plan", "accept-edits", "auto").with("configOptions", "")
	r := newWorld(t).start(with(fakeAgent{state: state, manual: []string{"session/set_mode"}}))
	id := r.newSession()
	request, prompt := r.begin(id, "go")
	r.agent.update(prompt.session(), newUpdate("current_mode_update").withText("currentModeId", "auto"))
	r.agent.write(response(r.agent.expect("session/set_mode").id, "", fail(codeInternal, "no")))
	r.agent.expect("session/cancel")
	r.end(request, prompt, "cancelled")
	request = r.request("session/prompt", promptParams(id, "again"))
	r.agent.write(response(r.agent.expect("session/set_mode").id, "", fail(codeInternal, "no")))
	holds(t, r.editor.answerTo(request).err, "will not go below the ceiling")
	equal(t, r.agent.count("session/prompt"), 1)
}

func TestChoicesPersistShortOfTheCeiling(t *testing.T) {
	w := newWorld(t)
	start := func(remote, harness string) *rig {
		s := with(fakeAgent{state: offering("plan", "plan", "accept-edits", "auto")})
		s.Ceiling, s.Harnesses = remote, []Harness{{Ceiling: harness}}
		return w.start(s)
	}
	r := start("auto", "")
	id := r.newSession()
	r.turn(id, "one")
	r.ok("session/set_config_option", setOption(id, "model", "auto"))
	r.ok("session/set_mode", setMode(id, "auto"))
	equal(t, r.ok("session/fork", w.about(id)).text("modes.currentModeId"), "auto")
	r.leave()
	for _, c := range [][3]string{{"auto", "", "auto"}, {"", "", "accept-edits"}, {"auto", "plan", "plan"}} {
		r = start(c[0], c[1])
		loaded := r.ok("session/load", w.about(id))
		equal(t, loaded.at("configOptions.#.currentValue"), encode([]string{c[2], "auto"}))
		equal(t, loaded.text("modes.currentModeId"), c[2])
		equal(t, loaded.items("modes.availableModes")[len(loaded.items("modes.availableModes"))-1].text("id"), c[2])
		r.leave()
	}
}

func TestUnknownModesAreRankedByFlagOrReported(t *testing.T) {
	w := newWorld(t)
	for ranking, want := range map[string][2]string{
		"":                                {`["plan","code","full"]`, "not enforced"},
		"plan, code=accept-edits ,full":   {`["plan","code"]`, ""},
		"plan=accept-edits,full=whatever": {`["plan"]`, "not ranked, so they are not offered"},
	} {
		s := with(fakeAgent{state: offering("plan", "plan", "code", "full")})
		if ranking != "" {
			s.Rankings = []Ranking{must(ParseRanking(ranking))}
		}
		r := w.start(s)
		equal(t, string(r.ok("session/new", r.place()).at("modes.availableModes.#.id")), want[0])
		holds(t, r.log.String(), want[1])
		equal(t, strings.Count(r.log.String(), "\n"), min(len(want[1]), 1))
	}
}
