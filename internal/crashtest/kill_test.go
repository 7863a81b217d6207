//go:build unix

package crashtest

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

var kills = flag.Int("kills", 30, "how many processes TestKillAtRandomMoments kills")

// killer runs commands on session "a", and notes what they acknowledged.
type killer struct {
	*world
	random *rand.Rand
	window time.Duration // in which a kill falls; it follows how long commands take
	killed int

	turns    []string // each wrote its prompt to the file "last"
	messages []string
	commits  []string
}

// try runs a command under the threat of a kill, and reports whether it succeeded.
func (k *killer) try(stdin string, args ...string) (stdout string, ok bool) {
	var out, complaint bytes.Buffer
	cmd := k.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	k.must(cmd.Start())
	timer := time.AfterFunc(time.Duration(k.random.Int64N(int64(k.window))), func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	err := cmd.Wait()
	timer.Stop()
	switch {
	case err == nil:
		k.window -= k.window / 16
	case cmd.ProcessState.ExitCode() == -1:
		k.killed++
		k.window += k.window / 16
		k.wantFsck()
	default:
		k.Fatalf("after %d kills, sessgit %q: %v\n%s", k.killed, args, err, &complaint)
	}
	return strings.TrimSpace(out.String()), err == nil
}

func (k *killer) round(name string) {
	script := fmt.Sprintf("echo %s >last; mkdir -p d%d; echo %[1]s >>d%[2]d/f", name, k.random.IntN(8))
	switch choice := k.random.IntN(10); {
	case choice < 5:
		if _, ok := k.try("", turnArgs("a", name, script)...); ok {
			k.turns = append(k.turns, name)
		}
	case choice < 7:
		k.detachedTurn(name, script)
	case choice < 8:
		k.shell(script)
		if commit, ok := k.try("", "snapshot", "-s", "a"); ok {
			k.commits = append(k.commits, commit)
		}
	case choice < 9:
		k.try("", "restore", "a@1", "--force")
	default:
		k.try("", "fork", "a@1")
	}
}

func (k *killer) detachedTurn(name, script string) {
	if _, ok := k.try("", "turn", "begin", "-s", "a", "-m", name); !ok {
		return
	}
	k.messages = append(k.messages, name)
	k.shell(script)
	if _, ok := k.try(messageLines("said "+name), "append", "-s", "a"); ok {
		k.messages = append(k.messages, "said "+name)
	}
	if _, ok := k.try("", "turn", "end", "-s", "a"); ok {
		k.turns = append(k.turns, name)
	}
}

func TestKillAtRandomMoments(t *testing.T) {
	t.Parallel()
	k := &killer{world: newWorld(t), random: rand.New(rand.NewPCG(*seed, 0)), window: 30 * time.Millisecond}
	oneTurn(k.world)
	for round := 0; k.killed < *kills || len(k.turns) == 0; round++ {
		k.round(fmt.Sprint("round-", round))
	}
	k.turn("a", "final", "echo final >last")

	turns := k.completeTurns("a")
	for _, name := range k.turns {
		k.wantTurn(turns, name, "last", name+"\n")
	}
	k.wantFiles("the last turn", turns["final"], k.filesIn(k.root))
	k.wantMessages("a", k.messages...)
	reached := k.home.Git(k.store, "rev-list", "session/a")
	for _, commit := range k.commits {
		if !strings.Contains(reached, commit) {
			t.Errorf("snapshot %s is lost", commit)
		}
	}
	k.wantSound()
	t.Logf("%d kills; %d turns, %d messages and %d snapshots were acknowledged", k.killed, len(k.turns), len(k.messages), len(k.commits))
}
