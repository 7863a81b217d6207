package history

import (
	"testing"

	"github.com/sessgit/sessgit/journal"
)

func TestGist(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"file_path":"/p/a.go","content":"x"}`: "/p/a.go",
		`{"command":["bash","-lc","ls | wc"]}`:  "ls | wc",
		`{"command":["rg","-n","x"]}`:           "rg -n x",
		`{"input":"*** Begin Patch\n*** Add File: a\n+*** Add File: no\n*** Update File: b c\n"}`: "a, b c",
		`{"n":1}`: `{"n":1}`,
		`{}`:      "",
	} {
		if got := Gist(journal.ToolCall{Arguments: arguments}); got != want {
			t.Errorf("Gist(%s) = %q, want %q", arguments, got, want)
		}
	}
}

func TestRelative(t *testing.T) {
	for _, c := range []struct{ root, text, want string }{
		{"/p", "/p/a.go", "a.go"},
		{"/p/", `cd /p && cat "/p/a b" /p/`, `cd . && cat "a b" .`},
		{"/p", "/p/p/a /p2/a /x/p/a /p.bak host:/p/a", "p/a /p2/a /x/p/a /p.bak host:/p/a"},
		{`C:\p`, `C:\p\src\a.go`, `src\a.go`},
		{"/", "/a", "/a"},
		{"", "/a", "/a"},
	} {
		if got := Relative(c.text, c.root); got != c.want {
			t.Errorf("Relative(%q, %q) = %q, want %q", c.text, c.root, got, c.want)
		}
	}
}

func TestOutputOf(t *testing.T) {
	const chunk = "Chunk ID: 1a\nWall time: 0.1 seconds\n"
	for result, want := range map[string]Output{
		chunk + "Process exited with code 0\nOriginal token count: 1\nOutput:\nOutput:\nhi\n": {Text: "Output:\nhi\n"},
		chunk + "Process running with session ID 7\nOutput:":                                  {Running: true},
		"Command: sh -c 'a\nb'\n" + chunk + "Process exited with code 2\nOutput:\nno":         {Text: "no", ExitCode: "2"},
		"Exit code: -1\nWall time: 1 seconds\nOutput:\nno":                                    {Text: "no", ExitCode: "-1"},
		"Wall time: 2.6 seconds\naborted by user":                                             {Text: "aborted by user"},
		`{"output":"no","metadata":{"exit_code":1}}`:                                          {Text: "no", ExitCode: "1"},
	} {
		if got := OutputOf(result); got != want {
			t.Errorf("OutputOf(%q) = %+v, want %+v", result, got, want)
		}
	}
	for _, plain := range []string{"", "Output:\nx", "Exit code: 1", "Command: ls\nOutput:\nx", `{"output":"x"}`} {
		if got := OutputOf(plain); got != (Output{Text: plain}) {
			t.Errorf("OutputOf(%q) = %+v", plain, got)
		}
	}
}
