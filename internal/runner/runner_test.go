package runner

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// slowWriter takes nothing until well after the program has exited.
type slowWriter struct{ got bytes.Buffer }

func (w *slowWriter) Write(data []byte) (int, error) {
	if w.got.Len() == 0 {
		time.Sleep(2 * drainWait)
	}
	return w.got.Write(data)
}

func TestASlowReaderLosesNoOutput(t *testing.T) {
	t.Parallel()
	var out slowWriter
	cmd := exec.Command("sh", "-c", "echo first; sleep 0.1; echo last")
	cmd.Stdout = &out
	result := Run(cmd, nil)
	if out.got.String() != "first\nlast\n" || result.Outcome.Reply != "first\nlast" {
		t.Errorf("passed on %q, and replied %q", out.got.String(), result.Outcome.Reply)
	}
}

func TestAServerLeftRunningDoesNotHoldTheTurn(t *testing.T) {
	t.Parallel()
	result := Run(exec.Command("sh", "-c", "sleep 600 & echo $!"), nil)
	pid, err := strconv.Atoi(result.Outcome.Reply)
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("got %+v", result)
	}
	server, err := os.FindProcess(pid)
	if err == nil {
		err = server.Kill()
	}
	if err != nil {
		t.Errorf("the server did not outlive the turn: %v", err)
	}
}

func TestAnExcerptKeepsBothEndsAndCountsTheRest(t *testing.T) {
	var e excerpt
	for _, letter := range "abcde" {
		_, _ = e.Write(bytes.Repeat([]byte{byte(letter)}, keptAtEachEnd))
	}
	want := strings.Repeat("a", keptAtEachEnd) + "\n[1572864 bytes of output left out]\n" + strings.Repeat("e", keptAtEachEnd)
	if e.String() != want {
		t.Errorf("got %d bytes, want %d", len(e.String()), len(want))
	}
}
