package usergit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// command prepares a git that only reads the checkout: it takes no lock, runs no
// monitor hook and fetches nothing. It ignores inherited GIT_ variables, which
// under a git hook or alias name another repository, index or configuration.
func (c Checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = c.Top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(c.Top))
	if c.Exists() {
		cmd.Env = append(cmd.Env, "GIT_DIR="+c.GitDir, "GIT_WORK_TREE="+c.Top)
	}
	return cmd
}

// git returns what a command prints.
func (c Checkout) git(ctx context.Context, args ...string) ([]byte, error) {
	return output(c.command(ctx, args...))
}

// lookUp is git for the commands that say "there is none" by status 1 and silence.
func (c Checkout) lookUp(ctx context.Context, args ...string) ([]byte, error) {
	out, err := c.git(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && len(exit.Stderr) == 0 {
		return nil, nil
	}
	return out, err
}

// output adds the first line of git's complaint to a failure.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if err == nil {
		return out, nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("%w: %s", err, line)
	}
	return nil, err
}
