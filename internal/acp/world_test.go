package acp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// world is a throwaway home with a workspace.
type world struct {
	t    testing.TB
	home *testutil.Home
	dir  string
}

func newWorld(t testing.TB) world {
	home := testutil.NewHome(t)
	home.Setenv(t)
	return world{t, home, home.Mkdir("project")}
}

// session opens the project's session with this title.
func (w world) session(title string) *session.Session {
	w.t.Helper()
	store := w.store()
	infos := must(store.List(w.t.Context(), session.ListOptions{Empty: true}))
	i := slices.IndexFunc(infos, func(info session.Info) bool { return info.Title == title })
	if i < 0 {
		w.t.Fatalf("no session %q in %+v", title, infos)
	}
	return must(store.Get(w.t.Context(), infos[i].ID))
}

func (w world) store() *session.Store {
	store := must(session.OpenProject(w.dir))
	w.t.Cleanup(func() { _ = store.Close() })
	return store
}

func (w world) snapshot(title, rev string) snapshot.Snapshot {
	return must(w.session(title).Resolve(w.t.Context(), rev))
}

// files lists what a snapshot holds, as stock git sees it.
func (w world) files(title, rev string) string {
	return w.home.Git(w.store().Dir(), "ls-tree", "--name-only", w.snapshot(title, rev).Commit.String()+":workspace")
}

// conversation sums up a session's messages.
func (w world) conversation(title string) string {
	var lines []string
	for _, m := range must(w.session(title).Context(w.t.Context())).Messages {
		lines = append(lines, fmt.Sprintf("%s:%s", m.Role, m.Text))
	}
	return strings.Join(lines, "|")
}

func (w world) write(name, content string) {
	testutil.WriteFiles(w.t, w.dir, map[string]string{name: content})
}
