//go:build unix

package crashtest

import (
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/verify"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// world is a home with one project. All that sessgit may change lies under state.
type world struct {
	*testing.T
	home               *testutil.Home
	binary             string
	state, root, store string
}

func newWorld(t *testing.T) *world {
	home := testutil.NewHome(t)
	w := &world{T: t, home: home, binary: testutil.BinaryWithTags(t, "faults"), state: home.Mkdir("state"), root: home.Mkdir("state/work")}
	home.Env = append(home.Env, "XDG_DATA_HOME="+filepath.Join(w.state, "data"), "TMPDIR="+home.Mkdir("tmp"), "SESSGIT_HOOK_BUDGET=1m")
	home.PrependPath(filepath.Dir(w.binary))
	w.store = w.sessgit("path")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) command(args ...string) *exec.Cmd { return w.home.Command(w.root, w.binary, args...) }

// input is text for a command to read, with the state's folder in place of $STATE.
func (w *world) input(text string) io.Reader {
	return strings.NewReader(strings.ReplaceAll(text, "$STATE", w.state))
}

func (w *world) current() string {
	place, _ := project.Lookup(layout.Store(w.store), w.root)
	current, _ := place.Current()
	return current
}

// sessgit runs a command that must succeed.
func (w *world) sessgit(args ...string) string {
	w.Helper()
	return w.home.MustRun(w.command(args...))
}

// turnArgs is the command line of a turn that runs a shell script.
func turnArgs(session, prompt, script string) []string {
	return []string{"run", "-s", session, "-m", prompt, "--", "sh", "-ec", script}
}

func (w *world) turn(session, prompt, script string) {
	w.Helper()
	w.sessgit(turnArgs(session, prompt, script)...)
}

func (w *world) shell(script string) {
	w.Helper()
	w.home.MustRun(w.home.Command(w.root, "sh", "-ec", script))
}

// read opens the store afresh. If there is none yet, look is not called.
func (w *world) read(look func(*snapshot.Store)) {
	w.Helper()
	store, err := snapshot.Open(w.store)
	if errors.Is(err, snapshot.ErrNotFound) {
		return
	}
	w.must(err)
	defer store.Close()
	look(store)
}

// files maps each file or link to its content or target.
type files map[string]string

func (w *world) filesIn(dir string) files {
	found := files{}
	for path, text := range testutil.ReadTree(w, dir) {
		// A restore that is cut off leaves temporary files, which no snapshot records.
		if kind, rest, _ := strings.Cut(text, " "); strings.Contains(path, ".sessgit-tmp-") {
			continue
		} else if kind == "link" {
			found[path] = rest
		} else if kind == "file" {
			found[path] = rest[len("644 "):]
		}
	}
	return found
}

func (w *world) filesOf(store *snapshot.Store, snap snapshot.Snapshot) files {
	found := files{}
	for change, err := range workspace.Diff(store.Repo(), workspace.Files{}, workspace.Files(snap.Files)) {
		w.must(err)
		content, err := store.Repo().Blob(change.To.ID)
		w.must(err)
		found[change.Path] = string(content)
	}
	return found
}

func (w *world) wantFiles(what string, got, want files) {
	w.Helper()
	if !maps.Equal(got, want) {
		w.Fatalf("%s holds %.40q, want %.40q", what, got, want)
	}
}

// recorded is one snapshot with its files.
type recorded struct {
	snapshot.Snapshot
	files files
}

// history lists a session's snapshots, newest first. It is empty if there is no such session.
func (w *world) history(session string) (all []recorded) {
	w.Helper()
	w.read(func(store *snapshot.Store) {
		tip, err := store.Tip(session)
		if errors.Is(err, snapshot.ErrNotFound) {
			return
		}
		w.must(err)
		for snap, err := range store.History(tip) {
			w.must(err)
			all = append(all, recorded{snap, w.filesOf(store, snap)})
		}
	})
	return all
}

// messages lists the texts in a session's journal.
func (w *world) messages(session string) (texts []string) {
	w.Helper()
	w.read(func(store *snapshot.Store) {
		for e, err := range store.Entries(session, 1) {
			if errors.Is(err, snapshot.ErrNotFound) {
				return
			}
			if w.must(err); e.Type == journal.TypeMessage {
				texts = append(texts, e.Message.Text)
			}
		}
	})
	return texts
}

// completeTurns maps the prompt of each complete turn of a session to its files.
func (w *world) completeTurns(session string) map[string]files {
	w.Helper()
	turns := map[string]files{}
	for _, snap := range w.history(session) {
		if prompt := snap.Session.Turn.Prompt; snap.Complete && turns[prompt] != nil {
			w.Fatalf("turn %q of session %s is there twice", prompt, session)
		} else if snap.Complete {
			turns[prompt] = snap.files
		}
	}
	return turns
}

// wantTurn expects a complete turn in which path had this content.
func (w *world) wantTurn(turns map[string]files, prompt, path, content string) {
	w.Helper()
	if got, ok := turns[prompt]; !ok || got[path] != content {
		w.Fatalf("turn %q: present is %t, and %s holds %.40q, want %.40q", prompt, ok, path, got[path], content)
	}
}

func (w *world) wantMessages(session string, texts ...string) {
	w.Helper()
	have := w.messages(session)
	if slices.ContainsFunc(texts, func(text string) bool { return !slices.Contains(have, text) }) {
		w.Fatalf("session %s has the messages %q, want %q among them", session, have, texts)
	}
}

func (w *world) wantVerified() {
	w.Helper()
	w.read(func(store *snapshot.Store) {
		report, err := verify.Store(w.Context(), store, nil)
		if w.must(err); len(report.Problems) > 0 {
			w.Fatalf("verify: %+v", report.Problems)
		}
	})
}

func (w *world) wantSound() {
	w.Helper()
	w.wantVerified()
	w.wantFsck()
}

// wantFsck waits out any merging of packs in the background, which git fsck would
// take for damage.
func (w *world) wantFsck() {
	w.Helper()
	w.read(func(*snapshot.Store) {
		lock, err := layout.Store(w.store).Lock(w.Context(), disk.Exclusive)
		w.must(err)
		defer lock.Release()
		w.home.Fsck(w.store)
	})
}

// wantNoLitter expects no dead writer's temporary file, and no lock that would stop git.
func (w *world) wantNoLitter() {
	w.Helper()
	for _, pattern := range []string{"writing/*", "*.lock", "refs/heads/*.lock", "refs/heads/session/*.lock"} {
		if left, _ := filepath.Glob(filepath.Join(w.store, pattern)); len(left) > 0 {
			w.Fatalf("left behind: %q", left)
		}
	}
}

// save copies the state, and returns a function that puts the copy back.
func (w *world) save() (putBack func()) {
	saved := filepath.Join(w.home.Temp, "saved")
	w.home.MustRun(w.home.Command("", "cp", "-pPR", w.state, saved))
	return func() {
		w.must(os.RemoveAll(w.state))
		w.home.MustRun(w.home.Command("", "cp", "-pPR", saved, w.state))
	}
}
