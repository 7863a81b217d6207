//go:build unix

package disk

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAnInheritedLockLastsAsLongAsTheProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	share, release, err := AcquireFor(t.Context(), path, 0)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("cat")
	share(cmd)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	release()
	if !Held(path) {
		t.Error("the lock is free while the program runs")
	}
	_ = input.Close()
	if err := cmd.Wait(); err != nil || Held(path) {
		t.Errorf("after the program ended with %v, held is %t", err, Held(path))
	}
}
