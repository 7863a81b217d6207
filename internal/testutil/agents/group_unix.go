//go:build unix

package agents

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup lets killGroup reach the native program behind an agent's launcher.
func ownGroup(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = true
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
