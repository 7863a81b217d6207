//go:build unix

package proc

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDetachGivesTheProcessASessionOfItsOwn(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close() // It ends cat.
	cmd := exec.Command("cat")
	cmd.Stdin = r
	if err := detach(cmd); err != nil {
		t.Fatal(err)
	}
	if leader, err := unix.Getsid(cmd.Process.Pid); err != nil || leader != cmd.Process.Pid {
		t.Errorf("process %d is in session %d (%v)", cmd.Process.Pid, leader, err)
	}
}

func TestEndingAGroupReachesItsChildren(t *testing.T) {
	for _, c := range []struct {
		lead func(*exec.Cmd)
		end  func(*os.Process)
		want int
	}{{OwnGroup, TerminateGroup, 143}, {OwnSession, KillGroup, 137}} {
		argv := Shell(`sleep 600 & printf "$0"; wait`, "x")
		cmd := exec.Command(argv[0], argv[1:]...)
		c.lead(cmd)
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err == nil {
			_, err = out.Read(make([]byte, 1))
		}
		if err != nil {
			t.Fatal(err)
		}
		c.end(cmd.Process)
		if _, err := io.ReadAll(out); err != nil { // It ends when sleep does.
			t.Fatal(err)
		}
		if cmd.Wait() == nil || ExitCode(cmd.ProcessState) != c.want {
			t.Errorf("status %d, want %d", ExitCode(cmd.ProcessState), c.want)
		}
	}
}

func TestADrainedPipeTakesMoreThanItHolds(t *testing.T) {
	t.Setenv("PATH", "")
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := KeepDraining(r); err != nil {
		t.Fatal(err)
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(make([]byte, 4<<20)); err != nil {
		t.Error(err)
	}
}
