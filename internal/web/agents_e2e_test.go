//go:build e2e

package web

import (
	"testing"

	"github.com/sessgit/sessgit/internal/testutil/agents"
)

// An agent's turn arrives in pieces, with its prompt given twice: by the hook and by the transcript.
func TestE2EARealAgentsTurnIsOneCard(t *testing.T) {
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			agent := agents.Setup(t, f.home, name)
			f.home.Git(f.dir, "init", "-q")
			f.home.MustSessgit(f.dir, "enable", name)
			agent.Run(f.dir, "Greet\nRUN: echo hello > greeting.txt")
			f.viewer = must(newViewer(f.store))
			page := f.get(f.get(f.viewer.Home()).find(".title", "a").attr("href"))
			f.equal(page.find("#cards").attrs(".is-turn", "id"), "turn-1")
			f.equal(page.texts(".prompt"), "Greet RUN: echo hello > greeting.txt")
			turn := page.find("#turn-1")
			f.holds(turn.find(".is-call", "summary"), "echo hello > greeting.txt")
			f.holds(turn, "echo hello", "Done")
			f.equal(turn.texts(".added"), "1hello")
		})
	}
}
