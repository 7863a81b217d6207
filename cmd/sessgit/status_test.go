package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/snapshot"
)

func TestStatusShowsHowToEndARestoreThatWasCutOff(t *testing.T) {
	t.Parallel()
	for way, want := range map[string]string{"finish": "1\n", "undo": "2\n"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			home := testutil.NewHome(t)
			home.PrependPath(filepath.Dir(testutil.Binary(t)))
			dir := home.Mkdir("project")
			home.MustSessgit(dir, "start", "--id", "s")
			home.MustSessgit(dir, "run", "-m", "One", "--", "sh", "-c", "echo 1 | tee a b")
			home.MustSessgit(dir, "run", "-m", "Two", "--", "sh", "-c", "echo 2 | tee a b")
			noteRestore(t, home.MustSessgit(dir, "path"), "s", "sessgit restore @1 -s s")
			testutil.WriteFiles(t, dir, map[string]string{"a": "1\n"})

			commands := cutOffCommands(t, home, dir)
			home.MustRun(home.Command(dir, "sh", "-c", commands[way]))
			for _, name := range []string{"a", "b"} {
				if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
					t.Errorf("after %q, %s holds %q, want %q", commands[way], name, got, want)
				}
			}
			if left := cutOffCommands(t, home, dir); left != nil {
				t.Errorf("status still shows %v", left)
			}
		})
	}
}

// noteRestore leaves what a restore writes just before it changes the first file.
func noteRestore(t *testing.T, store, id, finish string) {
	t.Helper()
	snapshots, err := snapshot.Open(store)
	if err != nil {
		t.Fatal(err)
	}
	defer snapshots.Close()
	tip, err := snapshots.Tip(id)
	if err != nil {
		t.Fatal(err)
	}
	place, _ := project.Of(layout.Store(store), id)
	if err := place.Intend(project.Intent{After: tip.Origin(), Restored: snapshot.Restored{Op: "restore"}, Finish: finish}); err != nil {
		t.Fatal(err)
	}
}

func cutOffCommands(t *testing.T, home *testutil.Home, dir string) map[string]string {
	t.Helper()
	var status struct {
		Commands map[string]string `json:"interrupted_restore"`
	}
	if err := json.Unmarshal([]byte(home.MustSessgit(dir, "status", "--json")), &status); err != nil {
		t.Fatal(err)
	}
	return status.Commands
}
