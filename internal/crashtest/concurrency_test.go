//go:build unix

package crashtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// together runs n workers while stock git packs the store over and over.
func (w *world) together(n int, work func(worker int)) {
	var workers, git sync.WaitGroup
	done := make(chan struct{})
	git.Go(func() { w.loopGit(done) })
	for i := range n {
		workers.Go(func() { work(i) })
	}
	workers.Wait()
	close(done)
	git.Wait()
	if w.Failed() {
		w.FailNow()
	}
	w.wantSound()
}

// loopGit allows git to give up, as it does when a pack is merged away under it.
func (w *world) loopGit(done <-chan struct{}) {
	for runs, passed := 0, 0; ; runs++ {
		select {
		case <-done:
			w.Logf("git passed %d of %d times meanwhile", passed, runs)
			return
		default:
		}
		args := [][]string{{"gc", "--quiet"}, {"pack-refs", "--all"}, {"gc", "--quiet", "--prune=now"}}[runs%3]
		if out, err := w.home.Command(w.store, "git", args...).CombinedOutput(); err == nil {
			passed++
		} else {
			w.Logf("git %s: %s", args, out)
		}
	}
}

// succeeds is for workers, which may not stop the test.
func (w *world) succeeds(cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Errorf("%s: %v\n%s", cmd, err, out)
	}
}

// recordSideBySide gives each folder a session of its own, with a turn for each
// number below turns. Folders may repeat.
func (w *world) recordSideBySide(folders []string, turns int) {
	w.together(len(folders), func(i int) {
		id := fmt.Sprint("s", i)
		w.succeeds(w.home.Command(folders[i], w.binary, "start", "--id", id))
		for n := range turns {
			w.succeeds(w.home.Command(folders[i], w.binary, turnArgs(id, fmt.Sprint(n), fmt.Sprintf("echo %s %d >%[1]s", id, n))...))
		}
	})
	for i := range folders {
		id := fmt.Sprint("s", i)
		recorded := w.completeTurns(id)
		for n := range turns {
			w.wantTurn(recorded, fmt.Sprint(n), id, fmt.Sprintln(id, n))
		}
	}
}

// worktrees makes the project a git repository with n linked worktrees, and gives it a store.
func (w *world) worktrees(n int) (folders []string) {
	someFiles(w)
	w.shell("git init -q; git add .; git commit -qm first")
	w.sessgit("start", "--id", "a")
	for i := range n {
		folders = append(folders, filepath.Join(w.state, fmt.Sprint("tree", i)))
		w.home.Git(w.root, "worktree", "add", "--quiet", folders[i])
	}
	return folders
}

func TestFiveWorktrees(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	folders := w.worktrees(5)
	w.recordSideBySide(folders, 6)
	for i, folder := range folders {
		id := fmt.Sprint("s", i)
		w.wantFiles(id, w.history(id)[0].files, w.filesIn(folder))
		if current := w.home.MustRun(w.home.Command(folder, w.binary, "path", "--sidecar")); filepath.Base(current) != id {
			t.Errorf("the current session of %s is %s", folder, current)
		}
	}
}

func TestTwoAgentsInOneFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	oneTurn(w)
	w.recordSideBySide([]string{w.root, w.root}, 10)
}

func TestFirstSessionsRaceToMakeTheStore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() { w.succeeds(w.command("start", "--id", fmt.Sprint("s", i))) })
	}
	workers.Wait()
	if ids := strings.Fields(w.home.Git(w.store, "branch", "--list", "session/*")); len(ids) != 8 {
		t.Fatalf("the store has %q", ids)
	}
	w.wantSound()
}

// A turn may be refused while another runs, but then it leaves nothing.
func TestManyProcessesOnOneSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	oneTurn(w)
	const workers, rounds = 6, 4
	var status [workers][rounds]int
	w.together(workers, func(i int) {
		for n := range rounds {
			name := fmt.Sprintf("w%d-%d", i, n)
			cmd := w.command(turnArgs("a", name, "echo x >"+name)...)
			out, _ := cmd.CombinedOutput()
			if status[i][n] = cmd.ProcessState.ExitCode(); status[i][n] != 0 && status[i][n] != 3 {
				t.Errorf("turn %s: %s", name, out)
			}
			cmd = w.command("append")
			cmd.Stdin = strings.NewReader(messageLines("said " + name))
			w.succeeds(cmd)
			w.succeeds(w.command("snapshot", "--name", name))
		}
	})
	turns, names, messages := w.completeTurns("a"), w.history("a")[0].Session.Names, strings.Join(w.messages("a"), "|")
	for i := range workers {
		for n := range rounds {
			name := fmt.Sprintf("w%d-%d", i, n)
			if status[i][n] == 0 {
				w.wantTurn(turns, name, name, "x\n")
			} else if strings.Contains(messages, "|"+name) {
				t.Errorf("turn %s was refused, but its prompt is in the journal", name)
			}
			if _, ok := names[name]; !ok || strings.Count(messages, "said "+name) != 1 {
				t.Errorf("the snapshot or the message of %s is lost", name)
			}
		}
	}
}
