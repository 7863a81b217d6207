package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sessgit/sessgit/internal/testutil"
)

// scriptWorld is what the commands below need of a script's setup.
type scriptWorld struct {
	t    testing.TB
	home *testutil.Home
}

type worldKey struct{}

// addWorld puts snap on the home's PATH, and lets a script's commands find the home.
func addWorld(env *testscript.Env, home *testutil.Home) error {
	env.Values[worldKey{}] = scriptWorld{env.T().(testing.TB), home}
	bin := home.Mkdir("bin")
	home.PrependPath(bin)
	for _, name := range []string{"snap", "play-claude"} {
		// Another process copies it: a file that this one wrote could be too busy to run.
		source, err := filepath.Abs(filepath.Join("testdata", name))
		if err != nil {
			return err
		}
		home.MustRun(home.Command("", "cp", source, filepath.Join(bin, name)))
		if err := os.Chmod(filepath.Join(bin, name), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func scriptUnprivileged(ts *testscript.TestScript, _ bool, args []string) {
	home := ts.Value(worldKey{}).(scriptWorld).home.Unprivileged()
	got := home.Run(home.Command(ts.MkAbs("."), "sh", "-ec", args[1]))
	_, _ = ts.Stdout().Write([]byte(got.Stdout))
	_, _ = ts.Stderr().Write([]byte(got.Stderr))
	if strconv.Itoa(got.Code) != args[0] {
		ts.Fatalf("exit status %d, want %s", got.Code, args[0])
	}
}

func scriptKillAt(ts *testscript.TestScript, _ bool, args []string) {
	world := ts.Value(worldKey{}).(scriptWorld)
	binary, wanted := testutil.BinaryWithTags(world.t, "faults"), regexp.MustCompile(args[0])
	for n := 1; ; n++ {
		log := filepath.Join(world.t.TempDir(), "log")
		cmd := world.home.Command(ts.MkAbs("."), binary, args[1:]...)
		cmd.Env = append(cmd.Env, "SESSGIT_FAULT=torn:"+strconv.Itoa(n), "SESSGIT_FAULT_LOG="+log)
		got := world.home.Run(cmd)
		changes := strings.Split(strings.TrimSpace(ts.ReadFile(log)), "\n")
		if got.Code != -1 {
			ts.Fatalf("it ended with status %d and no kill at such a change: %s\n%s", got.Code, got.Stderr, strings.Join(changes, "\n"))
		}
		if wanted.MatchString(changes[len(changes)-1]) {
			return
		}
	}
}
