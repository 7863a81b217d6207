package proc

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// OwnGroup does nothing: here a group cannot be ended as one.
func OwnGroup(*exec.Cmd) {}

// OwnSession does nothing, as [OwnGroup].
func OwnSession(*exec.Cmd) {}

func markDetached(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// TerminateGroup is [KillGroup], for want of a gentler way.
func TerminateGroup(p *os.Process) { KillGroup(p) }

// KillGroup ends p alone.
func KillGroup(p *os.Process) {
	_ = p.Kill() // It fails if p has ended.
}

// InForeground is true because a console sends its Ctrl-C to every process on it.
func InForeground() bool { return true }
