package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/gc"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func gcCommand() command {
	return command{
		name:    "gc",
		summary: "Compress the store, or drop old sessions or a file from it",
		details: `Plain gc takes nothing from any session, and recording goes on while it runs.

--older-than and --purge delete for good. They list what goes, then ask. No file
of the workspace changes. If one is cut off, run it again.`,
		example: `sessgit gc
sessgit gc --older-than 90d --keep-chat --all
sessgit gc --purge config/secrets.yml --dry-run`,
		flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Usage: "drop the sessions not used for `AGE`, such as 90d, or since a date"},
			&cli.BoolFlag{Name: "keep-chat", Usage: "with --older-than, drop only their files"},
			&cli.StringSliceFlag{Name: "purge", KeepSpace: true, Usage: "remove the file or folder `PATH` from all history; may be repeated"},
			&cli.BoolFlag{Name: "all", Usage: "cover every store; a PATH then starts at each workspace's root"},
			dryRunFlag(),
			yesFlag(),
		},
		run: runGC,
	}
}

// gcRequest is what the flags ask for.
type gcRequest struct {
	before   time.Time // zero unless sessions expire
	keepChat bool
	paths    []string
}

// gcJob is the work on one store. It has at most one of the two plans.
type gcJob struct {
	dir           string
	path          writepath.Path
	store         *snapshot.Store
	expiry        *gc.Expiry
	purge         *gc.Purge
	before, after int64 // the store's size
	err           error
}

func runGC(in *invocation) error {
	request, err := in.gcRequest()
	if err != nil {
		return err
	}
	jobs, err := in.gcJobs()
	if err != nil {
		return err
	}
	for _, job := range jobs {
		job.plan(in.ctx, request)
	}
	report := gcReport{output: in.output, request: request, jobs: jobs, all: in.flags.Bool("all"), dryRun: in.flags.Bool("dry-run")}
	report.printPlans()
	if !report.dryRun {
		if slices.ContainsFunc(jobs, (*gcJob).deletes) {
			if err := in.confirm("Delete this for good?"); err != nil {
				return fmt.Errorf("nothing is deleted: %w", err)
			}
		}
		for _, job := range jobs {
			job.run(in.ctx)
			report.printOutcome(job)
		}
	}
	return report.finish(gcFailure(request, jobs))
}

func (in *invocation) gcRequest() (r gcRequest, err error) {
	r.keepChat = in.flags.Bool("keep-chat")
	switch expires := in.flags.IsSet("older-than"); {
	case r.keepChat && !expires:
		return r, in.usageError("--keep-chat needs --older-than")
	case expires && in.flags.IsSet("purge"):
		return r, in.usageError("--older-than and --purge need a run each")
	case in.flags.Bool("all") && in.flags.String("store") != "":
		return r, in.usageError("--all cannot be used with --store or SESSGIT_DIR")
	case !expires:
		r.paths, err = in.purgePaths()
		return r, err
	}
	if r.before, err = term.ParseSince(in.flags.String("older-than"), time.Now()); err != nil {
		return r, &failure{code: "usage", status: exitUsage, cause: problem.New(err, "--older-than: %v", err)}
	}
	if r.before.After(time.Now()) {
		return r, in.usageError("--older-than %s lies in the future, so every session would go", in.flags.String("older-than"))
	}
	return r, nil
}

func (in *invocation) purgePaths() (paths []string, err error) {
	typed := in.flags.StringSlice("purge")
	if len(typed) > 0 && !in.flags.Bool("all") {
		if typed, err = in.workspacePaths(typed...); err != nil {
			return nil, err
		}
	}
	for _, path := range typed {
		if path = filepath.Clean(path); path == "." || !filepath.IsLocal(path) {
			return nil, in.usageError("--purge needs a file or folder below the workspace's root, not %q", path)
		}
		paths = append(paths, filepath.ToSlash(path))
	}
	return paths, nil
}

func (in *invocation) gcJobs() (jobs []*gcJob, err error) {
	if !in.flags.Bool("all") {
		if _, err := in.SessionID(); err != nil { // -s may name another project's.
			return nil, err
		}
		store, err := in.Store()
		if err != nil {
			return nil, err
		}
		snapshots, err := store.Snapshots()
		return []*gcJob{{dir: store.Dir(), path: writepath.Of(store), store: snapshots}}, err
	}
	dirs, err := project.Stores()
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		job := &gcJob{dir: dir}
		var store *session.Store
		if store, job.err = in.openStore(dir); job.err == nil {
			job.path = writepath.Of(store)
			job.store, job.err = store.Snapshots()
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (j *gcJob) plan(ctx context.Context, r gcRequest) {
	j.before = gc.Size(project.RealPath(j.dir))
	j.after = j.before
	switch {
	case j.err != nil:
	case len(r.paths) > 0:
		j.purge, j.err = gc.PlanPurge(ctx, j.store, r.paths)
	case !r.before.IsZero():
		j.expiry, j.err = gc.PlanExpiry(ctx, j.store, r.before, r.keepChat)
	}
	if j.err != nil {
		j.purge, j.expiry = nil, nil
	}
}

func (j *gcJob) deletes() bool {
	return j.expiry != nil && len(j.expiry.Sessions) > 0 || j.purge != nil && j.purge.Snapshots > 0
}

// run applies even a plan that lists nothing, which finishes one that was cut off.
func (j *gcJob) run(ctx context.Context) {
	switch {
	case j.expiry != nil:
		j.err = j.expiry.Apply(ctx, j.path)
	case j.purge != nil:
		j.err = j.purge.Apply(ctx, j.path)
	}
	if j.err == nil {
		j.err = gc.Compress(ctx, j.store)
	}
	j.after = gc.Size(project.RealPath(j.dir))
}

// gcFailure names the stores that failed, or else a path that none has heard of:
// a mistyped secret must not pass for a purged one.
func gcFailure(r gcRequest, jobs []*gcJob) (err error) {
	unknown := slices.Clone(r.paths)
	for _, job := range jobs {
		if job.err != nil && len(jobs) > 1 {
			err = errors.Join(err, fmt.Errorf("store %s: %w", filepath.Base(job.dir), job.err))
		} else if job.err != nil {
			return job.err
		} else if job.purge != nil {
			unknown = slices.DeleteFunc(unknown, func(path string) bool { return slices.Contains(job.purge.Known, path) })
		}
	}
	if err != nil || len(unknown) == 0 {
		return err
	}
	return &failure{code: "not_found", status: exitFailed, paths: unknown,
		cause: fmt.Errorf("no snapshot holds %s: check the spelling and letter case", term.Named(unknown))}
}
