package testutil

import (
	"os/exec"
	"strings"
	"testing"
)

// GoEnv lets the go command, in a throwaway home, share this machine's caches, and fetch nothing.
func GoEnv(t testing.TB) []string {
	t.Helper()
	env := []string{"CGO_ENABLED=0", "GOPROXY=off"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		env = append(env, name+"="+strings.TrimSpace(string(value)))
	}
	return env
}
