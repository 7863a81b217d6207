//go:build unix

package detach

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestStartGivesTheProcessASessionOfItsOwn(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close() // It ends cat.
	cmd := exec.Command("cat")
	cmd.Stdin = r
	if err := Start(cmd); err != nil {
		t.Fatal(err)
	}
	if leader, err := unix.Getsid(cmd.Process.Pid); err != nil || leader != cmd.Process.Pid {
		t.Errorf("process %d is in session %d (%v)", cmd.Process.Pid, leader, err)
	}
}
