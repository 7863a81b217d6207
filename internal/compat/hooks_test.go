package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// In hooks-v1.tar.gz the first release has enabled four agents, and recorded one turn of
// Claude Code under a profile called work. The program that its hooks name is gone.
func TestHooksOfTheFirstReleaseRecordUntilTheUsersHaveRun(t *testing.T) {
	h, dir := unpackDesk(t, must(filepath.Abs("testdata/hooks-v1.tar.gz")))
	h.Env = append(h.Env, "SESSGIT_HOOK_BUDGET=15s")
	expect := func(path, want string, args ...string) {
		t.Helper()
		if got := gjson.Get(h.MustSessgit(dir, append(args, "--json")...), path+"|@ugly").Raw; got != want {
			t.Errorf("%s of sessgit %q is %s, want %s", path, args, got, want)
		}
	}
	turn := func(prompt string, settings ...string) {
		for _, event := range []string{"UserPromptSubmit", "Stop"} {
			for _, file := range settings {
				cmd := h.Command(dir, "sh", "-c", gjson.GetBytes(must(os.ReadFile(file)), "hooks."+event+".0.hooks.0.command").Str)
				cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s2","prompt":%q}`, event, prompt))
				h.MustRun(cmd)
			}
		}
	}
	old, users := filepath.Join(dir, ".claude", "settings.local.json"), filepath.Join(h.Dir, ".claude", "settings.json")
	expect("hooks.agents", `["claude-code","codex","gemini-cli","pi"]`, "status")
	first := gjson.Get(h.MustSessgit(dir, "status", "--json"), "session.id").Str

	turn("two", old)
	h.MustSessgit(dir, "enable", "claude-code")
	turn("three", old)
	expect("hooks.old", `["claude-code"]`, "status")
	turn("four", old, users)
	if _, err := os.Lstat(filepath.Dir(old)); !os.IsNotExist(err) {
		t.Errorf("the old hooks are still there: %v", err)
	}
	turn("five", users)
	expect(`#(kind=="delta")#.prompt`, `["five","four","three","two"]`, "log")

	// The marker may go too.
	must(0, os.RemoveAll(filepath.Join(dir, ".sessgit")))
	if got := h.MustSessgit(dir, "show", first+"@1:a"); got != "1" {
		t.Errorf("the first turn's file holds %q", got)
	}
	expect("hooks.#.agent", `["codex","gemini-cli","pi","claude-code"]`, "disable")
	if left := must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("the project holds %v", left)
	}
}
