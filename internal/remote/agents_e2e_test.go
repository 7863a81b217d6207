//go:build e2e

package remote_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/testutil/agents"
)

func TestE2EARealAgentGoesOnElsewhere(t *testing.T) {
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) {
			s, a, b := pair(t)
			here, there := agents.Setup(t, a.Home, name), agents.Setup(t, b.Home, name)
			a.Git(a.work, "init", "--quiet")
			a.must("enable", name)
			key := madeUpKey(9)
			here.Run(a.work, "alpha\nRUN: echo "+key+" | tee key.txt")
			a.exits(3, words("push", s.URL), "prompt", "tool result", "agent's transcript", "file key.txt:1")
			id := a.json("sessions.0.id", "push", "--redact")

			b.must("pull", s.URL)
			there.RunPrinted(b.work, b.json("continue.command", "resume"), "bravo\nRUN: echo 2 >b.txt")
			remembers(t, there, "alpha", "REDACTED", "bravo")
			b.must("push")

			a.must("pull")
			session := here.RunPrinted(a.work, a.json("continue.command", "resume"), "charlie\nRUN: echo 3 >c.txt")
			remembers(t, here, "alpha", "bravo", "charlie")
			equal(t, "the key at home", strings.Contains(a.files()["key.txt"], key), true)
			equal(t, "the other side's file", a.files()["b.txt"], b.files()["b.txt"])

			there.RunPrinted(b.work, b.json("continue.command", "resume"), "delta")
			b.must("push")
			files := a.files()
			fork := a.json("sessions.0.fork", "push", "--redact")
			equal(t, "files are untouched", maps.Equal(a.files(), files), true)
			here.Resume(a.work, session.NativeID, "echo")
			a.must("push", "--redact")
			b.must("pull")
			for _, m := range []machine{a, b} {
				equal(t, "the session", firstWords(m.prompts(id)), "alpha bravo delta")
				equal(t, "its fork", firstWords(m.prompts(fork)), "alpha bravo charlie echo")
				m.sound()
			}
			noneLeft(t, s, key)
		})
	}
}

func remembers(t *testing.T, agent *agents.Agent, texts ...string) {
	t.Helper()
	for _, text := range texts {
		equal(t, "the model was sent "+text, agent.Model.Last().Holds(text), true)
	}
}

func firstWords(prompts string) string {
	var first []string
	for _, prompt := range gjson.Parse(prompts).Array() {
		first = append(first, strings.Fields(prompt.String())[0])
	}
	return strings.Join(first, " ")
}
