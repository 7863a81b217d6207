//go:build unix

package experiment

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/testutil"
)

func TestCtrlCStopsAllChildrenAndKeepsTheirWork(t *testing.T) {
	home := testutil.NewHome(t)
	dir, pipe := home.Mkdir("project"), filepath.Join(home.Temp, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The grandchild ignores the first signal, and holds the pipe open for as long as it lives.
	script := `echo half > work; (trap '' TERM; exec sleep 600 > "$0") & wait`
	cmd := home.Command(dir, testutil.Binary(t), "try", "-n", "3", "--jobs", "1", "--to", home.Mkdir("tries"), "--check", "true", "--json", "--", "sh", "-c", script, pipe)
	var out strings.Builder
	cmd.Stdout = &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	held := must(os.Open(pipe))
	defer held.Close()
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	must(io.ReadAll(held))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("try ended with %v", cmd.ProcessState)
	}
	var got struct{ Results []history.Result }
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || len(got.Results) != 1 {
		t.Fatalf("want the one fork that began (%v): %s", err, &out)
	}
	if r := got.Results[0]; r.Status != "interrupted" || r.Check != nil || home.MustSessgit(dir, "show", r.ID+":work") != "half" {
		t.Errorf("the result is %+v", r)
	}
}
