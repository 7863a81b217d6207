//go:build e2e

package acp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/testutil/agents"
)

// schema is the official one, by method. The file's root accepts any params, as an
// extension's, so each message is checked against its method's own definition.
type schema struct {
	t              *testing.T
	path           string
	compiler       *jsonschema.Compiler
	params, result map[string]string
}

func officialSchema(t *testing.T) schema {
	path := filepath.Join(agents.NodeModules(t), "@agentclientprotocol/sdk/schema/v1/schema.unstable.json")
	s := schema{t, path, jsonschema.NewCompiler(), map[string]string{}, map[string]string{}}
	for name, definition := range gjson.GetBytes(must(os.ReadFile(path)), "$defs").ForEach {
		if method := definition.Get("x-method").Str; strings.HasSuffix(name.Str, "Response") {
			s.result[method] = name.Str
		} else {
			s.params[method] = name.Str
		}
	}
	s.result["_sessgit/session/fork"] = s.result["session/fork"]
	return s
}

func (s schema) validate(definition string, value raw) error {
	return must(s.compiler.Compile(s.path + "#/$defs/" + definition)).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(value)))))
}

// check validates what the proxy sent a peer, given what that peer sent it.
func (s schema) check(emitted, received string) {
	s.t.Helper()
	asked := map[raw]string{}
	for m := range messages(strings.NewReader(received), maxLine) {
		if m.isRequest() {
			asked[m.id] = m.method
		}
	}
	equal(s.t, emitted != "", true)
	for m, err := range messages(strings.NewReader(emitted), maxLine) {
		switch {
		case err != nil:
		case m.err != "":
			err = s.validate("Error", m.err)
		case m.isResponse():
			err = s.validate(s.result[asked[m.id]], m.result)
		default:
			err = s.validate(s.params[m.method], m.params)
		}
		if err != nil || m.line.text("jsonrpc") != "2.0" {
			s.t.Errorf("%.500s: %v", m.line, err)
		}
	}
}

// TestE2EWhatTheProxyMakesUpFitsTheSchema reaches what the real agent cannot provoke.
func TestE2EWhatTheProxyMakesUpFitsTheSchema(t *testing.T) {
	s, w := officialSchema(t), newWorld(t)
	equal(t, s.validate(s.params[methodUpdate], `{"sessionId":"s","update":{"sessionUpdate":"tool_call"}}`) != nil, true)
	check := func(r *rig) {
		r.leave()
		for _, p := range []*peer{r.editor, r.agent.peer} {
			var sent strings.Builder
			for _, line := range p.sent {
				sent.WriteString(string(line) + "\n")
			}
			s.check(linesOf(p.all()), sent.String())
		}
	}
	state := offering("auto", "plan", "accept-edits", "auto")
	r := w.start(with(fakeAgent{capabilities: canDoAll, state: state}))
	id := r.newSession()
	r.ok("session/set_mode", setMode(id, "plan"))
	r.toolTurn(id)
	request := r.request("session/prompt", sessionParams(id).with("prompt", `[{"type":"image","mimeType":"image/png","data":"AA=="},`+
		`{"type":"resource_link","name":"a","uri":"file:///a"},{"type":"resource","resource":{"uri":"file:///b","blob":"AA=="}}]`))
	prompt := r.agent.expect("session/prompt")
	r.agent.write(call(methodPermission, sessionParams(prompt.session()).with("toolCall", `{"toolCallId":"c"}`).with("options", "[]")).with("id", "9"))
	r.editor.expect(methodPermission)
	r.request("session/close", sessionParams(id))
	r.agent.expect("session/cancel")
	r.end(request, prompt, "cancelled")
	r.load(id)
	r.ok("session/fork", w.about(id))
	r.editor.write("{")
	check(r)

	for _, client := range []raw{"{}", `{"plan":{},"session":{"notices":{}}}`} {
		config := with(fakeAgent{capabilities: `{"promptCapabilities":{"embeddedContext":true}}`, state: state})
		config.client = client
		r = w.start(config)
		r.titles("{}")
		r.ok("session/resume", w.about(id))
		forked := r.ok("_sessgit/session/fork", sessionParams(id).with("turn", "1")).text("sessionId")
		r.turn(forked, "next")
		r.load(forked)
		r.ok("session/delete", sessionParams(forked))
		r.refused(codeNotFound, "session/load", w.about(forked))
		check(r)
	}
}
