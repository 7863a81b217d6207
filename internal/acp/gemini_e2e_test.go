//go:build e2e && unix

package acp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/testutil/agents"
)

// realEditor is the official SDK, in front of the sessgit binary, in front of Gemini CLI.
type realEditor struct {
	t    *testing.T
	dir  string // holds a copy of the traffic on both sides of the proxy
	in   io.Writer
	out  *bufio.Reader
	kill func()
}

func startRealEditor(t *testing.T, w world, gemini *agents.Agent) *realEditor {
	e := &realEditor{t: t, dir: t.TempDir()}
	testutil.WriteFiles(t, e.dir, map[string]string{"editor.mjs": string(must(os.ReadFile("testdata/editor.mjs")))})
	equal(t, os.Symlink(agents.NodeModules(t), filepath.Join(e.dir, "node_modules")), nil)
	tapped := func(name string, command ...string) []string {
		return append([]string{"sh", "-c", `echo $$ > "$0.pid"; tee "$0.in" | "$@" | tee "$0.out"`, filepath.Join(e.dir, name)}, command...)
	}
	proxy := append([]string{testutil.Binary(t), "acp", "--"}, tapped("agent", gemini.ACP()...)...)
	cmd := w.home.Command(w.dir, agents.Tool(t, w.home, "node"), append([]string{filepath.Join(e.dir, "editor.mjs")}, tapped("proxy", proxy...)...)...)
	out := must(cmd.StdoutPipe())
	e.in, e.out, cmd.Stderr = must(cmd.StdinPipe()), bufio.NewReader(out), os.Stderr
	killEditor := gemini.Start(cmd)
	equal(t, out.(*os.File).SetReadDeadline(time.Now().Add(4*time.Minute)), nil)
	e.ok("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`)
	group := must(strconv.Atoi(strings.TrimSpace(e.file("agent.pid"))))
	e.kill = func() {
		if killEditor(); group != 0 {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
		group = 0
	}
	t.Cleanup(e.kill)
	return e
}

func (e *realEditor) file(name string) string {
	return string(must(os.ReadFile(filepath.Join(e.dir, name))))
}

func (e *realEditor) ask(method string, params raw) raw {
	fmt.Fprintln(e.in, call(method, params))
	return raw(must(e.out.ReadString('\n')))
}

func (e *realEditor) ok(method string, params raw) raw {
	e.t.Helper()
	answer := e.ask(method, params)
	equal(e.t, answer.at("error"), "")
	return answer
}

func (e *realEditor) turn(id, text string) {
	e.t.Helper()
	equal(e.t, e.ok("session/prompt", promptParams(id, text)).text("result.stopReason"), "end_turn")
}

// crash kills editor, proxy and agent, and validates all that the proxy wrote.
func (e *realEditor) crash() {
	e.kill()
	s := officialSchema(e.t)
	s.check(e.file("proxy.out"), e.file("proxy.in"))
	s.check(e.file("agent.in"), e.file("agent.out"))
}

func TestE2ERealEditorAndAgentSurviveACrashAndFork(t *testing.T) {
	testutil.Binary(t)
	w := newWorld(t)
	gemini := agents.Setup(t, w.home, agents.GeminiCLI)
	w.home.MustSessgit(w.dir, "enable", agents.GeminiCLI) // Its hooks must not record each turn again.
	e := startRealEditor(t, w, gemini)
	created := e.ok("session/new", w.place())
	id := created.text("result.sessionId")
	holds(t, created, "autoEdit")
	lacks(t, created, "yolo")
	equal(t, e.ask("session/set_mode", setMode(id, "yolo")).at("error.code"), "-32602")
	e.ok("session/set_mode", setMode(id, "autoEdit"))
	prompts := []string{"apple\nRUN: touch a.txt", "banana", "cherry\nRUN: touch c.txt"}
	for _, prompt := range prompts {
		e.turn(id, prompt)
	}
	e.crash()
	equal(t, string(raw(w.home.MustSessgit(w.dir, "list", "--json")).at("#.turns|@ugly")), "[3]")
	holds(t, w.files("apple", "@1"), "a.txt")
	lacks(t, w.files("apple", "@2"), "c.txt")
	used, counted := gemini.Model.Usage(), w.snapshot("apple", "@3").Session.Usage
	equal(t, [3]int64{counted.Input, counted.Output, counted.CacheRead}, [3]int64{used.Input, used.Output, used.CacheRead})

	e = startRealEditor(t, w, gemini)
	equal(t, e.ok("session/list", w.place()).at("result.sessions.#.sessionId"), encode([]string{id}))
	loaded := e.ok("session/load", w.about(id))
	equal(t, loaded.text("result.modes.currentModeId"), "autoEdit")
	equal(t, loaded.at(`updates.#(sessionUpdate=="user_message_chunk")#.content.text`), encode(prompts))
	equal(t, len(loaded.items(`updates.#(sessionUpdate=="agent_message_chunk")#`)), 3)
	equal(t, len(loaded.items(`updates.#(status=="completed")#`)), 2)
	e.turn(id, "damson")
	for _, word := range []string{"apple", "banana", "cherry", "damson"} {
		equal(t, strings.Count(strings.Join(gemini.Model.Last().Texts, "\n"), word), 1)
	}
	equal(t, w.route("apple"), routeLoad)

	forked := e.ok("_sessgit/session/fork", sessionParams(id).with("turn", "2")).text("result.sessionId")
	e.turn(forked, "elder")
	seen := strings.Join(gemini.Model.Last().Texts, "\n")
	holds(t, seen, "apple", "banana", "elder")
	lacks(t, seen, "cherry", "damson")
	e.crash()

	// The agent's own replay of the fork now holds the transcript, as the user's words.
	e = startRealEditor(t, w, gemini)
	equal(t, e.ok("session/load", w.about(forked)).at(`updates.#(sessionUpdate=="user_message_chunk")#.content.text`), encode([]string{prompts[0], prompts[1], "elder"}))
	e.crash()
	w.home.Fsck(w.store().Dir())
}

func TestE2EAcpxTurnsAreOrdinaryTurns(t *testing.T) {
	binary := testutil.Binary(t)
	w := newWorld(t)
	gemini := agents.Setup(t, w.home, agents.GeminiCLI)
	command := fmt.Sprintf("%q acp -- %q --acp", binary, gemini.Program)
	result := gemini.Finish(w.home.Command(w.dir, agents.Tool(t, w.home, "acpx"), "--agent", command, "--approve-all", "exec", "write it\nRUN: echo hello | tee a.txt"))
	equal(t, result.Code, 0)
	holds(t, w.home.MustSessgit(w.dir, "log"), "write it")
	equal(t, raw(w.home.MustSessgit(w.dir, "blame", "a.txt", "--json")).at("0.turn"), "1")
	w.home.MustSessgit(w.dir, "restore", "@0")
	_, err := os.Stat(filepath.Join(w.dir, "a.txt"))
	equal(t, os.IsNotExist(err), true)
}
