//go:build !unix

package disk

import "os/exec"

// inheritable keeps the lock to this process, as no file can be handed on here.
func inheritable(lock *Lock, _ string) (share func(*exec.Cmd), release func(), err error) {
	return func(*exec.Cmd) {}, lock.Release, nil
}
