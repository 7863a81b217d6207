package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/settings"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// invocation is one run of one command. It touches the disk only when asked for
// something, and creates nothing: a store comes with its first session.
type invocation struct {
	*output
	ctx   context.Context // ends at Ctrl-C, SIGTERM or SIGHUP
	name  string          // such as "sessgit turn end"
	flags *cli.Context
	args  []string // the arguments; see [dashes] for those after "--"
	rest  []string

	knownRoot  string
	knownStore *session.Store
	opened     []*session.Store
}

func newInvocation(ctx context.Context) *invocation {
	return &invocation{output: newOutput(), ctx: ctx, name: "sessgit"}
}

// takeFlags applies the common flags. As in git, -C moves the process, so every
// relative path on the command line starts there.
func (in *invocation) takeFlags(flags *cli.Context) error {
	in.flags = flags
	dir := flags.String("C")
	if dir == "" {
		return nil
	}
	dir, err := project.Folder(dir)
	if err != nil {
		return err
	}
	return os.Chdir(dir)
}

// arg returns an argument, or "" if there are not that many.
func (in *invocation) arg(i int) string {
	if i >= len(in.args) {
		return ""
	}
	return in.args[i]
}

// root is the real path of the workspace that the user stands in.
func (in *invocation) root() (string, error) {
	if in.knownRoot != "" {
		return in.knownRoot, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", folderGone(os.Getenv("PWD"))
	}
	in.knownRoot, err = project.Root(dir)
	return in.knownRoot, err
}

// folderGone names the nearest folder that is left of the one that the shell stands
// in, which a restore may just have removed.
func folderGone(dir string) error {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) {
			return problem.New(session.ErrNotFound, "the current folder was deleted: run %s, or name a folder with -C", term.Quote("cd", dir))
		}
	}
	return problem.New(session.ErrNotFound, "the current folder was deleted: go to another, or name one with -C")
}

// store is the one named by --store, else the workspace's. It need not exist yet.
// Once [invocation.session] or [invocation.resolve] has found a session in another
// project's store, it is that one: so call those first.
func (in *invocation) store() (store *session.Store, err error) {
	if in.knownStore != nil {
		return in.knownStore, nil
	}
	dir := in.flags.String("store")
	if dir == "" {
		if dir, err = in.projectStore(); err != nil {
			return nil, err
		}
	}
	if in.knownStore, err = in.openStore(dir); err != nil {
		return nil, err
	}
	in.place() // It notes a workspace that has moved.
	return in.knownStore, nil
}

// projectStore is the folder of the store that the workspace records in, or would.
func (in *invocation) projectStore() (string, error) {
	root, err := in.root()
	if err != nil {
		return "", err
	}
	return project.StoreFor(root)
}

// openStore opens any store with the command line's options. It is closed at exit.
func (in *invocation) openStore(dir string) (*session.Store, error) {
	dir = project.RealPath(dir)
	store, err := session.Open(dir, append(in.luaHooks(dir),
		session.WithEnv(os.Getenv),
		session.WithLogger(in.logger()),
		session.WithProgress(in.progress.Update),
		session.WithWatchStarter(func(root string) { in.autoWatch(dir, root) }),
		session.WithUpkeep(func() { in.startUpkeep(dir) }))...)
	if err == nil {
		in.opened = append(in.opened, store)
	}
	return store, err
}

// logger prints warnings on standard error.
func (in *invocation) logger() *slog.Logger { return slog.New(warnings{in.output}) }

// snapshots is the store's history, or an error if nothing is recorded yet.
func (in *invocation) snapshots() (*snapshot.Store, error) {
	store, err := in.store()
	if err != nil {
		return nil, err
	}
	return store.Snapshots()
}

// settings are the store's, if it exists, under the environment's.
func (in *invocation) settings() (settings.Settings, error) {
	snapshots, err := in.snapshots()
	switch {
	case errors.Is(err, session.ErrNotFound):
		return settings.Load(nil, os.Getenv)
	case err != nil:
		return settings.Settings{}, err
	}
	return settings.Load(snapshots.Repo(), os.Getenv)
}

// place is what the store keeps about the workspace, if it has recorded there.
func (in *invocation) place() (project.Workspace, bool) {
	root, rootErr := in.root()
	store, err := in.store()
	if rootErr != nil || err != nil {
		return project.Workspace{}, false
	}
	return project.Lookup(layout.Store(store.Dir()), root)
}

// workspacePaths turns paths as the user typed them into slash-separated ones
// from the workspace's root. The root itself is ".".
func (in *invocation) workspacePaths(typed ...string) ([]string, error) {
	root, err := in.root()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, path := range typed {
		if path == "" {
			return nil, in.usageError("a path is empty")
		}
		full := filepath.Clean(path)
		if !filepath.IsAbs(full) {
			full = filepath.Join(project.RealPath("."), full)
		}
		rel, inside := below(root, full)
		if !inside { // It may reach the workspace through a link.
			rel, inside = below(root, filepath.Join(project.RealPath(filepath.Dir(full)), filepath.Base(full)))
		}
		if !inside {
			return nil, problem.New(session.ErrInvalid, "%q is outside the workspace, %s: name a path inside it", path, root)
		}
		paths = append(paths, rel)
	}
	return paths, nil
}

func below(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// finish closes what the command opened, reports its error, and returns the exit status.
func (in *invocation) finish(err error) int {
	for _, store := range in.opened {
		if closeErr := store.Close(); closeErr != nil && err == nil {
			err = fmt.Errorf("cannot close the store: %w", closeErr)
		}
	}
	if outErr := in.closeOutput(); err == nil {
		err = outErr
	}
	var signalled interruption
	if errors.Is(err, context.Canceled) && errors.As(context.Cause(in.ctx), &signalled) {
		if err.Error() == context.Canceled.Error() {
			err = signalled
		}
		err = &failure{code: "interrupted", status: signalBase + int(signalled.signal), cause: err}
	}
	return in.report(err)
}
