package remote

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/usergit"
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
func codeRemotes(ctx context.Context, root string) ([]codeRemote, error) {
	c := usergit.Around(root)
	if !c.Exists() {
		return nil, nil
	}
	listed, err := c.Remotes(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil // Without git, no transfer starts either.
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the remotes of this project's code (%w): check that git remote works in %s", err, c.Top)
	}
	var remotes []codeRemote
	for _, r := range listed {
		if isPath(r.URL) && !filepath.IsAbs(r.URL) {
			r.URL = filepath.Join(c.Top, r.URL)
		}
		remotes = append(remotes, codeRemote{r.Name, Remote(r.URL)})
	}
	return remotes, nil
}

// CheckTarget refuses to push into the store itself or the repository of a project
// at one of the roots and, unless publish is set, to a remote of its code.
func (r Remote) CheckTarget(ctx context.Context, store *repo.Repo, roots []string, publish bool) error {
	expanded := r.expand(ctx, store)
	is := func(other Remote) bool {
		return r.location().same(other.location()) || expanded.location().same(other.location())
	}
	if is(Remote(store.Dir())) {
		return problem.New(journal.ErrInvalid, "%s is this project's store: name another repository", r)
	}
	for _, root := range roots {
		if c := usergit.Around(root); c.Exists() && (is(Remote(c.CommonDir)) || is(Remote(c.Top))) {
			return problem.New(journal.ErrInvalid, "%s is the project's own repository, which sessgit never writes: name another", r)
		}
		if publish {
			continue
		}
		remotes, err := codeRemotes(ctx, root)
		if err != nil {
			return fmt.Errorf("%w, or add --to-code-remote", err)
		}
		for _, code := range remotes {
			if is(code.url) || is(code.url.expand(ctx, store)) {
				return problem.New(ErrCodeRemote, "%s is %q, a remote of this project's code, so all who can read the code could read your prompts: push to another repository, or add --to-code-remote", r, code.name)
			}
		}
	}
	return nil
}

// expand turns a short form into the URL that a transfer would use. Unlike package
// usergit, a transfer heeds the settings that GIT_CONFIG_GLOBAL and its kind give.
func (r Remote) expand(ctx context.Context, store *repo.Repo) Remote {
	out, err := store.Git(ctx, "ls-remote", "--get-url", "--", string(r)).Output()
	if err != nil || len(out) == 0 {
		return r // The transfer runs the same git, and reports its failure.
	}
	return Remote(strings.TrimSpace(string(out)))
}
