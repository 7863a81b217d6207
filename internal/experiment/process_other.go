//go:build !unix

package experiment

import "os/exec"

// isolate does nothing where there are no process groups.
func isolate(*exec.Cmd) (killRest func()) { return func() {} }
