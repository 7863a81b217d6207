package usergit

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sessgit/sessgit/repo"
)

// Commit is a commit of the user's own repository, as far as it concerns a workspace.
type Commit struct {
	At    time.Time
	Files []CommittedFile // those that differ from its first parent's

	checkout Checkout
}

// CommittedFile is a file that a commit changed.
type CommittedFile struct {
	Path string // from the workspace's root
	// Before and After are ids for [Commit.Content], empty where the file is absent.
	Before, After string
}

// ReadCommit asks git for a commit of the checkout that holds root. A rev that
// names none is [repo.ErrNotFound].
func ReadCommit(ctx context.Context, root, rev string) (*Commit, error) {
	c := Find(root)
	if !c.Exists() {
		return nil, fmt.Errorf("git repository %w at %s: run this in the checkout that has commit %.100q", repo.ErrNotFound, root, rev)
	}
	out, err := c.git(ctx, "rev-parse", "-q", "--verify", "--end-of-options", rev+"^{commit}")
	id := objectName(strings.TrimSpace(string(out)))
	if id == "" {
		// git fails in many ways on a rev that names nothing, so ask whether it works at all.
		if _, err = c.git(ctx, "rev-parse", "--git-dir"); err == nil {
			return nil, fmt.Errorf("commit %.100q %w in your git repository: see git log", rev, repo.ErrNotFound)
		}
	}
	commit := &Commit{checkout: c}
	if err == nil {
		err = commit.read(ctx, root, id)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read commit %.100q (%w): check that git show works on it", rev, err)
	}
	return commit, nil
}

func (u *Commit) read(ctx context.Context, root, id string) error {
	line, err := u.checkout.git(ctx, "rev-list", "-1", "--timestamp", "--parents", id, "--")
	if err != nil {
		return err
	}
	stamp, ids, _ := strings.Cut(string(line), " ")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil {
		return err
	}
	u.At = time.Unix(seconds, 0)
	args := []string{"diff-tree", "-r", "-z", "-M", "--root", "--no-commit-id"}
	rel, err := filepath.Rel(u.checkout.Top, root)
	if err != nil {
		return err
	}
	if rel != "." {
		args = append(args, "--relative="+filepath.ToSlash(rel)+"/")
	}
	if commits := strings.Fields(ids); len(commits) > 1 {
		args = append(args, commits[1])
	}
	raw, err := u.checkout.git(ctx, append(args, id, "--")...)
	if err != nil {
		return err
	}
	u.Files = parseRawDiff(string(raw))
	return nil
}

// parseRawDiff reads records of ":MODE MODE ID ID STATUS" and a path, or two for a rename.
func parseRawDiff(raw string) (files []CommittedFile) {
	blob := func(mode, id string) string {
		if mode == "000000" || mode == "160000" {
			return ""
		}
		return id
	}
	for {
		var header, path string
		header, raw, _ = strings.Cut(raw, "\x00")
		fields := strings.Fields(strings.TrimPrefix(header, ":"))
		if len(fields) != 5 {
			return files
		}
		path, raw, _ = strings.Cut(raw, "\x00")
		if fields[4][0] == 'R' {
			path, raw, _ = strings.Cut(raw, "\x00")
		}
		files = append(files, CommittedFile{Path: path, Before: blob(fields[0], fields[2]), After: blob(fields[1], fields[3])})
	}
}

// Content returns a side of a [CommittedFile], which is nil for the empty id.
func (u *Commit) Content(ctx context.Context, id string) ([]byte, error) {
	if id == "" {
		return nil, nil
	}
	content, err := u.checkout.git(ctx, "cat-file", "blob", id)
	if err != nil {
		return nil, fmt.Errorf("cannot read blob %s of your git repository (%w): fetch it, or run git fsck", id, err)
	}
	return content, nil
}
