package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

// The manual's first program, in a module of its own, as a newcomer would build it.
func TestAModuleOutsideTheCheckoutRecordsForksAndResumes(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	home := testutil.NewHome(t)
	module := home.Mkdir("module")
	testutil.WriteFiles(t, module, map[string]string{
		"main.go": regexp.MustCompile("(?s)```go\n(package main\n.*?)```").FindStringSubmatch(read("../docs/library.md"))[1],
		"go.sum":  read("../go.sum"),
		"go.mod": strings.Replace(read("../go.mod"), "module github.com/sessgit/sessgit", "module example.com/newcomer", 1) +
			"\nrequire github.com/sessgit/sessgit v0.0.0\nreplace github.com/sessgit/sessgit => \"" + checkout + "\"\n",
	})
	goTool := func(args ...string) string {
		cmd := exec.Command("go", args...) // with the real Go caches
		cmd.Dir = module
		return home.MustRun(cmd)
	}
	goTool("build", "-o", "newcomer")
	if deps := goTool("list", "-deps"); strings.Contains(deps, "lua") || strings.Contains(deps, "zmq") {
		t.Errorf("the library links a plug-in that was not asked for:\n%s", deps)
	}

	project := home.Mkdir("project")
	if out := home.MustRun(home.Command(project, filepath.Join(module, "newcomer"))); out != "resumed at turn 1" {
		t.Errorf("it printed %q", out)
	}
	for _, dir := range []string{project, filepath.Join(home.Temp, "experiment")} {
		if got := read(filepath.Join(dir, "hello.txt")); got != "hello\n" {
			t.Errorf("%s holds %q", dir, got)
		}
	}
}
