//go:build e2e

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/testutil/model"
)

// turnEndHooks make each agent add a line to the file "hooked" after a turn.
func turnEndHooks() map[string]string {
	const hook = `{"hooks":{%q:[{"hooks":[{"type":"command","command":"echo >> hooked"}]}]}}`
	return map[string]string{
		".claude/settings.local.json": fmt.Sprintf(hook, "Stop"),
		".codex/hooks.json":           fmt.Sprintf(hook, "Stop"),
		".gemini/settings.json":       fmt.Sprintf(hook, "AfterAgent"),
		".pi/extensions/hook.js": `import { appendFileSync } from "node:fs";
			export default (pi) => { pi.on("agent_settled", () => appendFileSync("hooked", "\n")); };`,
	}
}

func eachAgent(t *testing.T, test func(t *testing.T, a *Agent, dir string)) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testutil.NewHome(t)
			test(t, Setup(t, h, name), h.Mkdir("my project"))
		})
	}
}

func wantFile(t *testing.T, dir, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestE2ETurnsRunToolsAndHooksAndResume(t *testing.T) {
	eachAgent(t, func(t *testing.T, a *Agent, dir string) {
		testutil.WriteFiles(t, dir, turnEndHooks())
		first := a.Run(dir, "first prompt\nRUN: echo one > a.txt\nRUN: expr 4000 + 321")
		wantFile(t, dir, "a.txt", "one\n")
		reply := a.Model.Last().Reply
		if !strings.HasPrefix(reply, "Done") || !strings.Contains(first.Stdout, reply) {
			t.Errorf("the model said %q, the agent %q", reply, first.Stdout)
		}

		line := "cd " + quote(dir) + " && " + a.driver.program + " " + quote(a.ResumeArgs(first.NativeID)...)
		second := a.RunPrinted(filepath.Dir(dir), line, "it's the second")
		if first.NativeID == "" || second.Path != first.Path {
			t.Errorf("resumed %+v as %+v", first.Transcript, second.Transcript)
		}
		wantFile(t, dir, "hooked", "\n\n")

		a.Finish(a.Command(dir, "RUN: echo two > b.txt\nFAIL: 400", a.ResumeArgs(first.NativeID)...))
		wantFile(t, dir, "b.txt", "two\n")
		last := a.Model.Last()
		for _, text := range []string{"first prompt", "4321", reply, "it's the second"} {
			if !last.Holds(text) {
				t.Errorf("the model did not get %q in %q", text, last.Texts)
			}
		}
		if last.Status != 400 {
			t.Errorf("the failing turn got status %d", last.Status)
		}
	})
}

func TestE2EKilledMidTurn(t *testing.T) {
	eachAgent(t, func(t *testing.T, a *Agent, dir string) {
		kill := a.Start(a.Command(dir, "RUN: echo half > a.txt\nSLEEP: 600"))
		a.Model.Await(func(r model.Request) bool { return r.AfterTool })
		kill()
		wantFile(t, dir, "a.txt", "half\n")
		if last := a.Model.Last(); last.Status != 0 {
			t.Errorf("the turn was answered with %q", last.Reply)
		}
	})
}

func TestE2EGeminiSpeaksACP(t *testing.T) {
	h := testutil.NewHome(t)
	a, dir := Setup(t, h, GeminiCLI), h.Mkdir("project")
	turn := a.mustFinish(h.Command(dir, Tool(t, h, "acpx"), "--agent", quote(a.ACP()...), "--approve-all", "exec", "RUN: echo one > a.txt"))
	wantFile(t, dir, "a.txt", "one\n")
	if reply := a.Model.Last().Reply; reply == "" || !strings.Contains(turn.Stdout, reply) {
		t.Errorf("the model said %q, the client %q", reply, turn.Stdout)
	}
}
