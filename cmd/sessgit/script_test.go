package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/testutil"
)

// TestScripts runs testdata/*.txtar against the real binary. A script starts in
// $WORK, an empty folder but for its own files, with a throwaway $HOME beside it
// and a scratch folder $T for what must lie outside the workspace. Beside
// testscript's own commands it has:
//
//	sessgit ARGS...        run it; "! sessgit" expects a failure
//	exits N CMD ARGS...    run a program, and expect this exit status
//	sh SCRIPT              run sh -ec SCRIPT
//	json PATH VALUE        the last stdout is one JSON document with this value at a gjson PATH
//	json PATH              the same, for any value; "! json PATH" expects none
//	keep VAR [PATH]        set $VAR to the last stdout, trimmed, or to its value at PATH
//	is FILE TEXT           the file, or stdout or stderr, holds TEXT, less the last line break
//	oneline REGEXP         the last stderr is one line, which matches
//	fsck                   git fsck --strict passes on the store
//	unprivileged N SCRIPT  run sh -ec SCRIPT in a folder of $T, bound by permissions, and expect status N
//	killat REGEXP ARGS...  run sessgit again and again, killing it ever later, until it dies at a matching change
//
// The program snap records one turn, and play-claude plays one through the installed hooks.
func TestScripts(t *testing.T) {
	bin := filepath.Dir(testutil.Binary(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := testutil.NewHome(env.T().(testing.TB))
			home.PrependPath(bin)
			if err := addWorld(env, home); err != nil {
				return err
			}
			env.Vars = append(env.Vars, home.Env...)
			env.Vars = append(env.Vars, "T="+home.Mkdir("t"), "TMPDIR="+home.Mkdir("tmp"))
			return os.RemoveAll(filepath.Join(env.WorkDir, ".tmp"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"sessgit": func(ts *testscript.TestScript, neg bool, args []string) { scriptExec(ts, neg, "sessgit", args...) },
			"sh": func(ts *testscript.TestScript, neg bool, args []string) {
				scriptExec(ts, neg, "sh", "-ec", strings.Join(args, " "))
			},
			"exits":   scriptExits,
			"json":    scriptJSON,
			"keep":    scriptKeep,
			"is":      scriptIs,
			"oneline": scriptOneLine,
			"fsck":    scriptFsck,

			"unprivileged": scriptUnprivileged,
			"killat":       scriptKillAt,
		},
	})
}

func scriptExec(ts *testscript.TestScript, neg bool, name string, args ...string) {
	if err := ts.Exec(name, args...); (err != nil) != neg {
		ts.Fatalf("%s: error is %v", name, err)
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func stdoutField(ts *testscript.TestScript, path string) gjson.Result {
	document := ts.ReadFile("stdout")
	if !json.Valid([]byte(document)) {
		ts.Fatalf("stdout is not one JSON document")
	}
	return gjson.Get(document, path)
}

func scriptJSON(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: json PATH [VALUE], with a PATH that holds # in quotes")
	}
	got := stdoutField(ts, args[0])
	text := got.String()
	if got.Type == gjson.JSON {
		text = got.Get("@ugly").Raw
	}
	if matches := got.Exists() && got.Type != gjson.Null && (len(args) == 1 || text == args[1]); matches == neg {
		ts.Fatalf("%s is %q (present: %t)", args[0], text, got.Exists())
	}
}

func scriptKeep(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		value = stdoutField(ts, args[1]).String()
	}
	if value == "" {
		ts.Fatalf("nothing to keep in $%s", args[0])
	}
	ts.Setenv(args[0], value)
}

func scriptIs(ts *testscript.TestScript, neg bool, args []string) {
	if got := strings.TrimSuffix(ts.ReadFile(args[0]), "\n"); (got == args[1]) == neg {
		ts.Fatalf("%s holds %q", args[0], got)
	}
}

func scriptOneLine(ts *testscript.TestScript, _ bool, args []string) {
	got := ts.ReadFile("stderr")
	if strings.Count(got, "\n") != 1 || !regexp.MustCompile(args[0]).MatchString(got) {
		ts.Fatalf("stderr is not one line that matches %q", args[0])
	}
}

func scriptFsck(ts *testscript.TestScript, _ bool, _ []string) {
	scriptExec(ts, false, "sessgit", "path")
	store := strings.TrimSpace(ts.ReadFile("stdout"))
	scriptExec(ts, false, "git", "--git-dir", store, "fsck", "--strict", "--no-dangling", "--no-progress")
	if complaints := ts.ReadFile("stdout") + ts.ReadFile("stderr"); complaints != "" {
		ts.Fatalf("git fsck: %s", complaints)
	}
}
