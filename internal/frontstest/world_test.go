package frontstest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
)

// patience only ends a test that would hang.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{agentArgument}) {
		os.Exit(actAsAgent())
	}
	os.Exit(m.Run())
}

// writer is a front that changes sessions. An error is its refusal.
type writer interface {
	create() (id string)
	// turn records a prompt that is a shell script, with its output as the reply.
	turn(id, script string) error
	remove(id string) error
}

// reader is a front that shows sessions.
type reader interface {
	list() (ids []string)
	talk(id string) []exchange
}

// counter is a reader that shows how turns ended, and their files.
type counter interface {
	reader
	turns(id string) []turn
}

type exchange struct{ prompt, reply string }

type turn struct {
	number int
	status string
	files  string // as from describe
}

// file is a changed file, under the names of sessgit diff --json.
type file struct {
	Path, Status, Unrecorded string
	Added, Deleted           int
}

func describe(files []file) string {
	var lines []string
	for _, f := range files {
		counts := fmt.Sprintf("+%d -%d", f.Added, f.Deleted)
		if f.Unrecorded != "" {
			counts = "not recorded"
		}
		lines = append(lines, f.Status+" "+f.Path+" "+counts)
	}
	return strings.Join(lines, ", ")
}

// world is one machine, with one project.
type world struct {
	*testing.T
	home *testutil.Home
	dir  string
}

// newWorld is the machine that the test runs on, and so the library's.
func newWorld(t *testing.T) world {
	w := otherWorld(t)
	w.home.Setenv(t)
	return w
}

func otherWorld(t *testing.T) world {
	home := testutil.NewHome(t)
	return world{t, home, home.Mkdir("project")}
}

// forEachWriter runs test once for each front that writes, on a machine of its own.
func forEachWriter(t *testing.T, test func(w world, open func() writer)) {
	for _, front := range []struct {
		name string
		open func(world) writer
	}{
		{"cli", func(w world) writer { return cli{w} }},
		{"proxy", func(w world) writer { return w.proxy() }},
		{"library", func(w world) writer { return w.library() }},
	} {
		t.Run(front.name, func(t *testing.T) {
			w := newWorld(t)
			test(w, func() writer { return front.open(w) })
		})
	}
}

func (w world) counters() map[string]counter {
	return map[string]counter{"the CLI": cli{w}, "the viewer": w.viewer(), "the library": w.library()}
}

func (w world) readers() map[string]reader {
	all := map[string]reader{"the proxy": w.proxy()}
	for name, front := range w.counters() {
		all[name] = front
	}
	return all
}

func (w world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func same[T comparable](w world, what string, got []T, want ...T) {
	w.Helper()
	if !slices.Equal(got, want) {
		w.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (w world) write(files map[string]string) { testutil.WriteFiles(w, w.dir, files) }

func (w world) sessgit(args ...string) string {
	w.Helper()
	return w.home.MustSessgit(w.dir, args...)
}

func ask[T any](w world, args ...string) (answer T) {
	w.Helper()
	w.ok(json.Unmarshal([]byte(w.sessgit(slices.Insert(args, 0, "--json")...)), &answer))
	return answer
}

// daemon is a sessgit that runs until the test ends.
type daemon struct {
	in       io.WriteCloser
	out, log <-chan string
}

func (w world) launch(args ...string) daemon {
	w.Helper()
	cmd := w.home.Command(w.dir, testutil.Binary(w), args...)
	in, err := cmd.StdinPipe()
	w.ok(err)
	out, err := cmd.StdoutPipe()
	w.ok(err)
	log, err := cmd.StderrPipe()
	w.ok(err)
	w.ok(cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // It may have ended, and its status says only that it was stopped.
		_ = cmd.Wait()
	})
	return daemon{in, linesOf(out), linesOf(log)}
}

func linesOf(r io.Reader) <-chan string {
	lines := make(chan string, 1000)
	go func() {
		defer close(lines)
		for in := bufio.NewScanner(r); in.Scan(); {
			lines <- in.Text()
		}
	}()
	return lines
}

func next[T any](w world, from <-chan T) T {
	w.Helper()
	select {
	case value, ok := <-from:
		if !ok {
			w.Fatal("the front ended before its answer")
		}
		return value
	case <-time.After(patience):
		w.Fatal("the front never answered")
		panic("unreachable")
	}
}

// shell is the work of every front's agent.
func shell(dir, script string) (reply string, err error) {
	cmd := exec.Command("sh", "-euc", script)
	cmd.Dir = dir
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
