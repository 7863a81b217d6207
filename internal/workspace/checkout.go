package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// checkout is the user's own git repository, which is read and never written.
// Outside git, only top is set.
type checkout struct{ top, gitDir, commonDir string }

func checkoutAt(top string) checkout {
	gitDir, commonDir := GitDirs(top)
	return checkout{top, gitDir, commonDir}
}

// findCheckout looks upward from root, and stops below the home folder.
func findCheckout(root string) checkout {
	home, _ := os.UserHomeDir()
	realHome, _ := filepath.EvalSymlinks(home)
	for dir := root; dir != home && dir != realHome && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if c := checkoutAt(dir); c.gitDir != "" {
			return c
		}
	}
	return checkout{top: root}
}

// GitDirs returns the git folders of the checkout whose top is root, or "" if
// there is none. The two differ in a linked worktree.
func GitDirs(root string) (gitDir, commonDir string) {
	gitDir = filepath.Join(root, gitName)
	if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
		gitDir = resolve(root, target)
	}
	if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err != nil {
		return "", ""
	}
	return gitDir, resolve(gitDir, readLine(filepath.Join(gitDir, "commondir")))
}

func readLine(path string) string {
	return strings.TrimRight(string(readSmall(path, os.O_RDONLY)), "\r\n")
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// git prepares a command that only reads the checkout: it takes no lock, runs no
// monitor hook, fetches nothing and ignores inherited GIT_ variables.
func (c checkout) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = c.top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(c.top))
	if c.gitDir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+c.gitDir, "GIT_WORK_TREE="+c.top)
	}
	return cmd
}

// Head is the HEAD of the user's git repository. Branch is empty when it is
// detached, and Commit before the first commit.
type Head struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// ReadHead returns the HEAD of the checkout that holds root, or zero outside git.
func ReadHead(root string) Head {
	c := findCheckout(root)
	if c.gitDir == "" {
		return Head{}
	}
	line := readLine(filepath.Join(c.gitDir, "HEAD"))
	ref, symbolic := strings.CutPrefix(line, "ref: ")
	if !symbolic {
		return Head{Commit: objectName(line)}
	}
	if ref == "refs/heads/.invalid" { // Refs are in a reftable, which only git reads.
		ref, _ := c.git(context.Background(), "symbolic-ref", "-q", "HEAD").Output()
		commit, _ := c.git(context.Background(), "rev-parse", "-q", "--verify", "HEAD").Output()
		return Head{branchName(string(bytes.TrimSpace(ref))), objectName(string(bytes.TrimSpace(commit)))}
	}
	return Head{branchName(ref), objectName(c.readRef(ref))}
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// objectName returns s if it is a SHA-1 or SHA-256 in hex, else "".
func objectName(s string) string {
	if (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == "" {
		return s
	}
	return ""
}

func (c checkout) readRef(ref string) string {
	if loose := readLine(filepath.Join(c.commonDir, ref)); loose != "" {
		return loose
	}
	packed := readSmall(filepath.Join(c.commonDir, "packed-refs"), os.O_RDONLY)
	before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

// CleanCheckout reports whether dir is the top of a git checkout with nothing
// modified or untracked. It never writes its .git, and runs no hook or filter.
func CleanCheckout(ctx context.Context, dir string) (bool, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false, err
	}
	c := checkoutAt(dir)
	if c.gitDir == "" {
		return false, nil
	}
	// Left to itself, git would enter each submodule with that one's filters on.
	status := c.git(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	status.Env = append(status.Env, c.filtersOff(ctx)...)
	changes, err := status.Output()
	if err != nil || len(changes) > 0 {
		return false, gitFailure(dir, err)
	}
	return c.cleanSubmodules(ctx)
}

func (c checkout) cleanSubmodules(ctx context.Context) (bool, error) {
	staged, err := c.git(ctx, "ls-files", "-z", "--stage").Output()
	if err != nil {
		return false, gitFailure(c.top, err)
	}
	for line := range strings.SplitSeq(string(staged), "\x00") {
		if !strings.HasPrefix(line, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(line, "\t")
		if sub := checkoutAt(filepath.Join(c.top, path)); sub.gitDir != "" {
			if clean, err := CleanCheckout(ctx, sub.top); !clean {
				return false, err
			}
		}
	}
	return true, nil
}

// filtersOff returns the variables that empty every configured filter.
func (c checkout) filtersOff(ctx context.Context) []string {
	keys, _ := c.git(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`).Output()
	var env []string
	count := 0
	for key := range strings.FieldsFuncSeq(string(keys), func(r rune) bool { return r == 0 }) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

func gitFailure(dir string, err error) error {
	if err == nil {
		return nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("%w: %s", err, line)
	}
	return fmt.Errorf("cannot tell whether %s is a clean checkout (%w): check that git status works there", dir, err)
}
