// Package detach starts a process that outlives its parent: one that neither the
// terminal's signals nor whoever waits for the parent's output can reach.
package detach

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Self starts this program again with args, as [Start] does. It runs in the file
// system's root, so that it keeps no workspace in use: give it absolute paths.
func Self(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	cmd.Dir = filepath.VolumeName(self) + string(filepath.Separator)
	return Start(cmd)
}

// Start starts cmd in a session of its own and does not wait for it. Each of its
// standard streams must be a file, or nil for the null device.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = ownSession()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // A parent that lives on must not collect zombies.
	return nil
}
