package remote

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// ErrCodeRemote is returned for a push to where the project's code is published.
var ErrCodeRemote = errors.New("a remote of the project's code")

// codeRemote is a remote of the user's own repository.
type codeRemote struct {
	name string
	url  Remote
}

// codeRemotes lists the URLs that the checkout around root fetches from and pushes to.
func codeRemotes(ctx context.Context, root string) []codeRemote {
	top, gitDir := checkoutAround(root)
	if gitDir == "" {
		return nil
	}
	out, _ := exec.CommandContext(ctx, "git", "--git-dir="+gitDir, "remote", "--verbose").Output() // Without git, no transfer starts either.
	var remotes []codeRemote
	for line := range strings.Lines(string(out)) {
		name, rest, _ := strings.Cut(line, "\t")
		if end := strings.LastIndex(rest, " ("); end > 0 {
			url := rest[:end]
			if isPath(url) && !filepath.IsAbs(url) {
				url = filepath.Join(top, url)
			}
			remotes = append(remotes, codeRemote{name, Remote(url)})
		}
	}
	return remotes
}

func checkoutAround(dir string) (top, gitDir string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, common := workspace.GitDirs(dir); common != "" {
			return dir, common
		}
	}
	return "", ""
}

// CheckTarget refuses to push into the store itself or the repository of a project
// at one of the roots and, unless publish is set, to a remote of its code.
func (r Remote) CheckTarget(ctx context.Context, store *repo.Repo, roots []string, publish bool) error {
	// The user's git config may turn a short form into the URL.
	expanded, _ := store.Git(ctx, "ls-remote", "--get-url", "--", string(r)).Output()
	is := func(other Remote) bool {
		return r.location().same(other.location()) || len(expanded) > 0 && Remote(strings.TrimSpace(string(expanded))).location().same(other.location())
	}
	if is(Remote(store.Dir())) {
		return problem.New(journal.ErrInvalid, "%s is this project's store: name another repository", r)
	}
	for _, root := range roots {
		if top, gitDir := checkoutAround(root); gitDir != "" && (is(Remote(gitDir)) || is(Remote(top))) {
			return problem.New(journal.ErrInvalid, "%s is the project's own repository, which sessgit never writes: name another", r)
		}
		for _, code := range codeRemotes(ctx, root) {
			if !publish && is(code.url) {
				return problem.New(ErrCodeRemote, "%s is %q, a remote of this project's code, so all who can read the code could read your prompts: push to another repository, or add --to-code-remote", r, code.name)
			}
		}
	}
	return nil
}
