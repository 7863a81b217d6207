package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/remote"
	"github.com/sessgit/sessgit/internal/secrets"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
)

// DefaultRemote is the one that the store remembers.
func (r *Request) DefaultRemote() (remote.Remote, error) {
	settings, err := r.Settings()
	if err != nil {
		return "", err
	}
	name := settings.Text("remote")
	if name == "" {
		return "", problem.New(ErrUsage, "no remote is remembered yet, so name a git repository by its URL or path")
	}
	return r.Remote(name)
}

// Remote is the one that the user means by a name, URL or path.
func (r *Request) Remote(name string) (remote.Remote, error) {
	root, err := r.Root()
	if err != nil {
		return "", err
	}
	var store *repo.Repo // nil before the first pull
	if snapshots, err := r.Snapshots(); err == nil {
		store = snapshots.Repo()
	} else if !errors.Is(err, session.ErrNotFound) {
		return "", err
	}
	return remote.Resolve(r.ctx, store, root, name)
}

// AllowedSecrets returns the fingerprints that the user has accepted, and adds more for good.
func (r *Request) AllowedSecrets(more ...string) ([]string, error) {
	const key = "allowedSecrets"
	split := func(lists ...string) []string {
		words := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")))
		return slices.Compact(slices.Sorted(slices.Values(words)))
	}
	more = split(more...)
	for _, word := range more {
		if !secrets.IsFingerprint(word) { // It is not repeated, as it may be the secret itself.
			return nil, problem.New(ErrUsage, "--allow takes a fingerprint, the 12 hex digits that push prints beside a finding")
		}
	}
	settings, err := r.Settings()
	if err != nil {
		return nil, err
	}
	allowed := split(append(more, settings.Text(key))...)
	if len(more) == 0 || r.options.DryRun {
		return allowed, nil
	}
	snapshots, err := r.Snapshots()
	if err != nil {
		return nil, err
	}
	return allowed, snapshots.Repo().SetConfig(r.ctx, "sessgit."+key, strings.Join(split(append(more, settings.Stored(key))...), " "))
}
