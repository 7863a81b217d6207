//go:build unix

package experiment

import (
	"os/exec"
	"syscall"
)

// isolate gives cmd a process group, so that cancelling it reaches its children,
// and no terminal, which several programs could not share.
func isolate(cmd *exec.Cmd) (killRest func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // Most often none is left.
}
