//go:build e2e

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/testutil/agents"
)

// patientHooks keeps a busy machine from making captures late.
const patientHooks = "SESSGIT_HOOK_BUDGET=15s"

func TestE2ERecipeBestOfThree(t *testing.T) {
	home := recipeHome(t)
	home.Env = append(home.Env, patientHooks)
	agents.Setup(t, home, agents.ClaudeCode)
	testutil.WriteFiles(t, home.Temp, map[string]string{
		"task.md": "Raise the price\nRUN: echo price=1$SESSGIT_TRY | sed s/11/bad/ > prices.conf; test $SESSGIT_TRY = 2 || echo more >> notes.md\n",
	})
	plain, withAgent := recipes(t)
	out := home.MustRun(home.Command(home.Temp, "sh", "-ec", plain+withAgent))
	dir := filepath.Join(home.Temp, "shop")
	if files := testutil.ReadTree(t, dir); !strings.HasSuffix(files["prices.conf"], " price=12\n") || strings.Contains(files["notes.md"], "more") {
		t.Errorf("the best try was not applied: %q", files)
	}
	if strings.Count(out, " passed ") != 2*2 || strings.Count(out, " failed (1) ") != 2*1 {
		t.Errorf("try and compare do not both show the checks:\n%s", out)
	}
	if n := gjson.Get(home.MustSessgit(dir, "list", "--json"), "#").Int(); n != 4 {
		t.Errorf("there are %d sessions, want the source and three forks", n)
	}
}

func TestE2EAnAgentUnderTryIsRecordedOnceOnItsFork(t *testing.T) {
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) {
			home := recipeHome(t)
			home.Env = append(home.Env, patientHooks)
			agent, dir := agents.Setup(t, home, name), home.Mkdir("project")
			home.Git(dir, "init", "-q")
			home.MustSessgit(dir, "enable", name)
			agent.Run(dir, "first\nRUN: touch first.txt")
			const prompt = "second\nRUN: touch second.txt"
			tried := home.MustSessgit(dir, slices.Concat([]string{"try", "--prompt", prompt, "--check", "test -e first.txt", "--json", "--"}, agent.Args("{prompt}"))...)
			fork := gjson.Get(tried, "results.0.id").String()
			expect := func(document, path, want string) {
				t.Helper()
				if got := gjson.Get(document, path+"|@ugly").Raw; got != want {
					t.Errorf("%s is %s, want %s, in:\n%s", path, got, want, document)
				}
			}
			expect(tried, "results.0.[status,turns,check.passed,files.#.path]", `["completed",1,true,["second.txt"]]`)
			if gjson.Get(tried, "results.0.usage.output").Int() == 0 {
				t.Errorf("no tokens were counted:\n%s", tried)
			}
			expect(home.MustSessgit(dir, "list", "--json"), "#.agent", fmt.Sprintf("[%q,%q]", name, name))
			expect(home.MustSessgit(dir, "log", fork, "--json"), `#(kind=="delta")#.turn`, "[2,1]")
			context := home.MustSessgit(dir, "context", fork, "--json")
			expect(context, `messages.#(text%"second*")#|#`, "1")
			expect(context, `messages.#(text%"*Done *")#|#`, "1")
			home.MustSessgit(dir, "apply", fork)
			home.MustSessgit(dir, "verify")
		})
	}
}
