package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
)

// BenchmarkHookInAProjectThatIsNotRecorded reports the time of such a hook as a multiple
// of that of sessgit --version, for a user with fifty enabled projects.
func BenchmarkHookInAProjectThatIsNotRecorded(b *testing.B) {
	h := testutil.NewHome(b)
	for i := range 50 {
		h.MustSessgit(h.Mkdir(fmt.Sprint("enabled", i)), "enable", "claude-code")
	}
	dir, program := h.Mkdir("code/stranger/src"), testutil.Binary(b)
	h.Git(h.Mkdir("code/stranger"), "init", "-q")
	payload := fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":"s","cwd":%q,"tool_response":%q}`, dir, strings.Repeat("x", 4<<10))
	run := func(args ...string) time.Duration {
		cmd := h.Command(dir, program, args...)
		cmd.Stdin = strings.NewReader(payload)
		start := time.Now()
		h.MustRun(cmd)
		return time.Since(start)
	}
	var hook, version time.Duration
	for b.Loop() {
		version += run("--version")
		hook += run("hook", "claude-code", "--if-enabled")
	}
	b.ReportMetric(float64(hook)/float64(version), "x-version")
	b.ReportMetric(hook.Seconds()*1000/float64(b.N), "ms/hook")
}
