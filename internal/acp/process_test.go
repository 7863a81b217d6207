//go:build unix

package acp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
)

// stuckAgent opens a session, begins to answer a prompt, and reads on. Its child
// ignores SIGTERM, and holds the pipe in $0 open for as long as it lives.
const stuckAgent = `(trap '' TERM; exec sleep 60 >"$0" 2>&1) &
read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"sessionId":"n"}}'
read -r _; echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"n","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"half"}}}}'
`

// midTurn runs the binary up to the middle of a turn. The file ends when the agent's child does.
func midTurn(t *testing.T, then string) (r *rig, cmd *exec.Cmd, id string, child *os.File) {
	binary := testutil.Binary(t)
	w := newWorld(t)
	fifo := filepath.Join(w.home.Temp, "fifo")
	w.home.MustRun(w.home.Command("", "mkfifo", fifo))
	cmd = w.home.Command(w.dir, binary, "acp", "--", "sh", "-c", stuckAgent+then, fifo)
	r = &rig{world: w, editor: newPeer(t, must(cmd.StdinPipe()))}
	out, theirs, err := os.Pipe()
	equal(t, err, nil)
	cmd.Stdout = theirs
	equal(t, cmd.Start(), nil)
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), theirs.Close() })
	go r.editor.listen(out, func(message) {})
	child = must(os.Open(fifo))
	t.Cleanup(func() { _ = child.Close() })
	id = r.newSession()
	r.request("session/prompt", promptParams(id, "cut off"))
	r.editor.expect(methodUpdate)
	return r, cmd, id, child
}

func TestTheAgentsWholeGroupEndsWithTheProxy(t *testing.T) {
	for then, status := range map[string]int{"wait": 0, "exit 7": 1} {
		r, cmd, _, child := midTurn(t, then)
		if status == 0 {
			_ = r.editor.out.Close()
		}
		ended := make(chan struct{})
		go func() { _, _ = child.Read(make([]byte, 1)); close(ended) }()
		equal(t, closesWithin(ended, patience), true)
		_ = cmd.Wait()
		equal(t, cmd.ProcessState.ExitCode(), status)
		equal(t, r.conversation("cut off"), "user:cut off|assistant:half")
		equal(t, r.snapshot("cut off", "@1").Complete, false)
	}
}

func TestTextThatWasStreamingSurvivesAKill(t *testing.T) {
	r, cmd, id, _ := midTurn(t, "cat >/dev/null; kill -9 0")
	draft := filepath.Join(must(r.session("cut off").Sidecar(t.Context())), "editor-draft.json")
	eventually(t, func() bool { _, err := os.Stat(draft); return err == nil })
	equal(t, disk.Held(editorFile(r.store().Dir(), id)+".lock"), true)
	equal(t, cmd.Process.Kill(), nil)
	_ = cmd.Wait()
	r = r.start(with(fakeAgent{capabilities: canLoad}))
	equal(t, r.load(id), "user:cut off|agent:half")
	holds(t, r.turn(id, "again").params, "half")
	equal(t, r.snapshot("cut off", "@1").Status(), journal.Interrupted)
}

func TestOnATerminalTheAgentRunsDirectlyWithTheAddedArguments(t *testing.T) {
	home := testutil.NewHome(t)
	const login = `test -t 0 && echo "terminal $1"; exit 4`
	for _, args := range [][]string{{"--", "sh", "-c", login, "sh"}, {"--harness", "a=sh -c '" + login + "' sh", "--"}} {
		keyboard, terminal, err := pty.Open()
		equal(t, err, nil)
		cmd := home.Command("", testutil.Binary(t), append(append([]string{"acp"}, args...), "--login")...)
		cmd.Stdin = terminal
		result := home.Run(cmd)
		_, _ = keyboard.Close(), terminal.Close()
		equal(t, strings.TrimSpace(result.Stdout), "terminal --login")
		equal(t, result.Code, 4)
	}
}
