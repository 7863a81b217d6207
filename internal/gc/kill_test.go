//go:build unix

package gc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestEveryDeletionCanBeKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"expire":    {"gc", "--older-than", "0s", "--yes"},
		"keep chat": {"gc", "--older-than", "0s", "--keep-chat", "--yes"},
		"drop":      {"stores", "drop"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := testutil.NewHome(t)
			dir, saved := home.Mkdir("project"), filepath.Join(home.Temp, "saved")
			home.MustSessgit(dir, "start", "--id", "old")
			home.MustSessgit(dir, "run", "-m", "one", "--", "sh", "-c", "echo the secret >a")
			store := home.MustSessgit(dir, "path")
			if name == "drop" {
				args = append(args, store, "--yes")
			}
			home.MustRun(home.Command("", "cp", "-pR", store, saved))
			for point := 1; ; point++ {
				cmd := home.Command(dir, testutil.BinaryWithTags(t, "faults"), args...)
				cmd.Env = append(cmd.Env, fmt.Sprint("SESSGIT_FAULT=kill:", point))
				if got := home.Run(cmd); got.Code == 0 && point > 2 {
					return
				} else if got.Code != -1 {
					t.Fatalf("point %d: %+v", point, got)
				}
				home.MustSessgit(dir, args...)
				wantDeleted(t, home, name, store)
				_ = os.RemoveAll(store)
				home.MustRun(home.Command("", "cp", "-pR", saved, store))
			}
		})
	}
}

func wantDeleted(t *testing.T, home *testutil.Home, name, store string) {
	t.Helper()
	if name == "drop" {
		if left := must(os.ReadDir(filepath.Dir(store))); len(left) > 0 {
			t.Fatalf("left: %v", left)
		}
		return
	}
	objects := home.Git(store, "cat-file", "--batch-all-objects", "--batch")
	if strings.Contains(objects, "the secret") || strings.Contains(objects, "turn_end") != (name == "keep chat") {
		t.Fatalf("the store holds %q", objects)
	}
	home.Fsck(store)
}

func TestDroppingAStoreNeedsNoFreeSpace(t *testing.T) {
	t.Parallel()
	home := testutil.NewHome(t)
	dir := home.Mkdir("project")
	home.MustSessgit(dir, "start")
	cmd := home.Command(dir, testutil.BinaryWithTags(t, "faults"), "stores", "drop", home.MustSessgit(dir, "path"), "--yes", "--json")
	cmd.Env = append(cmd.Env, "SESSGIT_FAULT=count")
	got := home.Run(cmd)
	if got.Code != 0 || !regexp.MustCompile(`\A(\d+ (remove|rename|sync)\S* .*\n)+\z`).MatchString(got.Stderr) {
		t.Errorf("status %d, after these changes to disk:\n%s", got.Code, got.Stderr)
	}
}
