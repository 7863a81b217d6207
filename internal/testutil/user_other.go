//go:build !unix

package testutil

import (
	"io/fs"
	"os/exec"
)

// Without a root user there are no privileges to drop.
func (*user) runAs(*exec.Cmd) {}

func (*user) owns(fs.FileInfo) bool { return true }
