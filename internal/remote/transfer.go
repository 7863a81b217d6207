package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/verify"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

const (
	// scratchPrefix holds what a transfer has fetched or made, out of sight of every
	// command and out of reach of git gc. It is empty between transfers.
	scratchPrefix = "refs/sessgit/transfer/"
	// childPrefix starts PARENT/CHILD on a remote, so that a pull of one session finds
	// its children without fetching every other.
	childPrefix = "refs/sessgit/children/"
)

// Local is this machine's side of a push or pull.
type Local struct {
	Store *session.Store
	// HandOver has the agent that works in a session go on in the session to, a fork
	// at its tip, when a remote's line takes the session's place.
	HandOver func(ctx context.Context, from snapshot.State, to string) error
}

// transfer is one push or pull. A store runs one at a time, while recording goes on.
type transfer struct {
	local   Local
	path    writepath.Path
	store   *snapshot.Store
	repo    *repo.Repo
	dir     layout.Store
	remote  Remote
	locks   []*disk.Lock
	checker *verify.Checker
}

func begin(ctx context.Context, local Local, remote Remote) (*transfer, error) {
	store, err := local.Store.Snapshots()
	if err != nil {
		return nil, err
	}
	t := &transfer{
		local: local, path: writepath.Of(local.Store), store: store, repo: store.Repo(),
		dir: layout.Store(local.Store.Dir()), remote: remote, checker: verify.NewChecker(store),
	}
	alone, err := lockTransfers(ctx, t.dir, layout.LockWait)
	if err != nil {
		return nil, err
	}
	shared, err := t.dir.Lock(ctx, disk.Shared)
	if err != nil {
		alone.Release()
		return nil, err
	}
	garbage, err := t.dir.KeepGarbage(ctx)
	if err != nil {
		shared.Release()
		alone.Release()
		return nil, err
	}
	t.locks = []*disk.Lock{garbage, shared, alone}
	t.clearScratch(ctx)
	return t, nil
}

func (t *transfer) end(ctx context.Context) {
	t.clearScratch(context.WithoutCancel(ctx))
	for _, lock := range t.locks {
		lock.Release()
	}
}

// clearScratch leaves what it cannot remove to the next transfer.
func (t *transfer) clearScratch(ctx context.Context) { _ = clearScratch(ctx, t.store) }

func lockTransfers(ctx context.Context, dir layout.Store, wait time.Duration) (*disk.Lock, error) {
	return disk.Acquire(ctx, dir.Path("locks", "transfer"), disk.Exclusive, wait)
}

// ClearLeftovers removes the refs that a killed push or pull has left, which would keep
// deleted sessions stored. A transfer that is running clears them itself.
func ClearLeftovers(ctx context.Context, store *snapshot.Store) error {
	lock, err := lockTransfers(ctx, layout.Store(store.Repo().Dir()), 0)
	if errors.Is(err, disk.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	return clearScratch(ctx, store)
}

// clearScratch removes the folder too, with any lock file of a git that was killed.
func clearScratch(ctx context.Context, store *snapshot.Store) error {
	r := store.Repo()
	dir := layout.Store(r.Dir())
	// The logs would keep the objects from gc.
	for _, folder := range []string{dir.Path("logs", scratchPrefix), dir.Path(scratchPrefix)} {
		if err := disk.RemoveAll(folder); err != nil {
			return err
		}
	}
	packed, err := r.Refs(scratchPrefix)
	if err != nil {
		return err
	}
	for _, name := range packed {
		id, err := r.Ref(name)
		if err == nil {
			err = r.UpdateRef(ctx, repo.RefUpdate{Name: name, Old: id}) //nolint:forbidigo // A scratch ref is no session's.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// git runs stock git in the store, with no hook and no upkeep.
func (t *transfer) git(ctx context.Context, action, stdin string, args ...string) (string, error) {
	cmd := t.repo.Git(ctx, slices.Concat([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "fetch.fsckObjects=true", "-c", "fetch.unpackLimit=1",
		"-c", "fetch.writeCommitGraph=false", "-c", "protocol.ext.allow=never",
	}, args)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that git removes its temporary files
	cmd.WaitDelay = 2 * time.Second
	out, err := cmd.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // An SSH master connection may keep the pipes open.
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", problem.New(ErrRemote, "push and pull need the git program, which is not on PATH: install git")
	}
	return string(out), &gitError{action, t.remote, cmp.Or(t.complaint(stderr.String()), err.Error())}
}

// gitError is a failure of git. It matches [ErrRemote].
type gitError struct {
	action    string
	remote    Remote
	complaint string
}

func (e *gitError) Error() string {
	return fmt.Sprintf("cannot %s %s (%s): check the remote and your access to it, then try again", e.action, e.remote, e.complaint)
}

func (e *gitError) Unwrap() error { return ErrRemote }

// complaint is the start of what git said, on one line.
func (t *transfer) complaint(stderr string) string {
	const maxLines, maxBytes = 3, 500
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(stderr, string(t.remote), t.remote.String())) {
		for _, prefix := range []string{"remote:", "fatal:", "error:"} {
			line = strings.TrimSpace(strings.TrimPrefix(line, prefix))
		}
		if line != "" && !strings.HasPrefix(line, "hint:") && !strings.HasPrefix(line, "failed to push some refs") && len(lines) < maxLines {
			lines = append(lines, strings.TrimRight(line, ".:"))
		}
	}
	text := strings.Join(lines, "; ")
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// listing is what a remote holds.
type listing struct {
	tips     map[string]repo.ID  // by session
	children map[string][]string // by parent
}

func (t *transfer) list(ctx context.Context) (listing, error) {
	l := listing{map[string]repo.ID{}, map[string][]string{}}
	out, err := t.git(ctx, "reach", "", "ls-remote", "--refs", "--", string(t.remote), layout.BranchPrefix+"*", childPrefix+"*")
	for line := range strings.Lines(out) {
		hex, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		tip, parseErr := repo.ParseID(hex)
		if parseErr != nil {
			return l, problem.New(ErrRemote, "%s does not use SHA-1 ids, as a store does: name another repository", t.remote)
		}
		if id, ok := layout.SessionOf(ref); ok && snapshot.CheckID(id) == nil {
			l.tips[id] = tip
		} else if pair, ok := strings.CutPrefix(ref, childPrefix); ok {
			parent, child, _ := strings.Cut(pair, "/")
			parent, _ = layout.Decode(parent)
			child, _ = layout.Decode(child)
			l.children[parent] = append(l.children[parent], child)
		}
	}
	return l, err
}

// fetch brings in the remote's side of those sessions that it has, and returns their
// tips, which may be newer than listed. Git checks each object's form.
func (t *transfer) fetch(ctx context.Context, l listing, sessions []string) (map[string]repo.ID, error) {
	tips, fetched := map[string]repo.ID{}, map[string]string{}
	var refspecs strings.Builder
	for _, id := range sessions {
		tip, there := l.tips[id]
		if local, _ := t.repo.Ref(layout.Ref(id)); there && local == tip { // One that cannot be read is fetched.
			tips[id] = tip
		} else if there && fetched[id] == "" {
			fetched[id] = scratchPrefix + "fetched/" + layout.Encode(id)
			fmt.Fprintf(&refspecs, "+%s:%s\n", layout.Ref(id), fetched[id])
		}
	}
	if len(fetched) == 0 {
		return tips, nil
	}
	_, err := t.git(ctx, "fetch from", refspecs.String(), "fetch", "--quiet", "--stdin", "--refmap=", "--no-tags", "--no-prune",
		"--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", string(t.remote))
	if err != nil {
		return nil, err
	}
	for id, ref := range fetched {
		if tips[id], err = t.repo.Ref(ref); err != nil {
			return nil, problem.New(ErrRemote, "%s holds only part of the history of session %s, as a shallow clone does: name a whole repository", t.remote, snapshot.ShortID(id))
		}
	}
	return tips, disk.SyncDir(t.dir.Path("objects", "pack"))
}

// keep stores a batch under a scratch ref to the commit tip.
func (t *transfer) keep(ctx context.Context, b *repo.Batch, tip repo.ID) error {
	name := scratchPrefix + "made/" + tip.String()
	old, _ := t.repo.Ref(name)                                                                // Mostly there is none, and Publish checks it again.
	return b.Publish(ctx, repo.RefUpdate{Name: name, Old: old, New: tip, Reason: "transfer"}) //nolint:forbidigo // A scratch ref is no session's.
}

// size is the packed size of what parcels add to the commits in held.
func (t *transfer) size(ctx context.Context, parcels []*outgoing, held map[string]repo.ID) (int64, error) {
	var revisions strings.Builder
	for _, outgoing := range parcels {
		fmt.Fprintln(&revisions, outgoing.copy.Commit)
	}
	for _, tip := range held {
		fmt.Fprintf(&revisions, "^%s\n", tip)
	}
	out, err := t.git(ctx, "measure the push to", revisions.String(), "rev-list", "--objects", "--disk-usage", "--stdin")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(out), 10, 64)
}

// refsPerPush keeps git's command line short enough for every system.
const refsPerPush = 100

// send pushes refspecs, never by force. It returns, by ref, why the remote refused any.
func (t *transfer) send(ctx context.Context, refspecs []string) (map[string]string, error) {
	refused := map[string]string{}
	for chunk := range slices.Chunk(refspecs, refsPerPush) {
		out, err := t.git(ctx, "push to", "", slices.Concat([]string{
			"push", "--porcelain", "--no-verify", "--no-follow-tags", "--signed=false", "--recurse-submodules=no", "--", string(t.remote),
		}, chunk)...)
		failure, failed := errors.AsType[*gitError](err)
		before := len(refused)
		for line := range strings.Lines(out) {
			if fields := strings.Split(strings.TrimSpace(line), "\t"); failed && len(fields) == 3 && fields[0] == "!" {
				_, ref, _ := strings.Cut(fields[1], ":")
				refused[ref] = strings.TrimSuffix(fields[2]+": "+failure.complaint, ": ")
			}
		}
		if err != nil && len(refused) == before {
			return nil, err
		}
	}
	return refused, nil
}
