package usergit

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// IndexFile is the file that changes whenever [Checkout.Tracked] does.
func (c Checkout) IndexFile() string { return filepath.Join(c.GitDir, "index") }

// Tracked returns the tracked paths, sorted, each ended by a NUL. It asks git, which
// alone reads every kind of index.
func (c Checkout) Tracked(ctx context.Context) ([]byte, error) { return c.git(ctx, "ls-files", "-z") }

// IsClean reports whether dir is the top of a checkout with nothing modified or untracked.
func IsClean(ctx context.Context, dir string) (bool, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false, err
	}
	c := At(dir)
	if !c.Exists() {
		return false, nil
	}
	clean, err := c.isClean(ctx)
	if err != nil {
		return false, fmt.Errorf("cannot tell whether %s is a clean checkout (%w): check that git status works there", dir, err)
	}
	return clean, nil
}

func (c Checkout) isClean(ctx context.Context) (bool, error) {
	filtersOff, err := c.filtersOff(ctx)
	if err != nil {
		return false, err
	}
	// Left to itself, git would enter each submodule with that one's filters on.
	status := c.command(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	status.Env = append(status.Env, filtersOff...)
	changes, err := output(status)
	if err != nil || len(changes) > 0 {
		return false, err
	}
	return c.submodulesAreClean(ctx)
}

func (c Checkout) submodulesAreClean(ctx context.Context) (bool, error) {
	staged, err := c.git(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return false, err
	}
	for line := range strings.SplitSeq(string(staged), "\x00") {
		if !strings.HasPrefix(line, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(line, "\t")
		sub := At(filepath.Join(c.Top, path))
		if !sub.Exists() {
			continue
		}
		clean, err := sub.isClean(ctx)
		if err != nil {
			return false, fmt.Errorf("in %s: %w", path, err)
		}
		if !clean {
			return false, nil
		}
	}
	return true, nil
}

// filtersOff returns the variables that empty every configured filter.
func (c Checkout) filtersOff(ctx context.Context) ([]string, error) {
	keys, err := c.lookUp(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil {
		return nil, err
	}
	var env []string
	count := 0
	for key := range strings.FieldsFuncSeq(string(keys), func(r rune) bool { return r == 0 }) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count)), nil
}
