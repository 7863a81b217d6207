package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/remote"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func pullCommand() command {
	return command{
		name:    "pull",
		usage:   "[REMOTE]",
		summary: "Fetch sessions from a git repository, to resume them here",
		details: `REMOTE is a URL, a path or a remembered name. It takes every session, or the one
that -s names, and checks each before it is accepted. It works in an empty folder,
and changes none of your files: resume does that. A session that also went on here
becomes two.`,
		example: "sessgit pull git@example.com:me/sessions.git\nsessgit resume",
		flags:   []cli.Flag{rememberFlag()},
		maxArgs: 1,
		run:     runPull,
	}
}

type pullJSON struct {
	transferJSON
	Resume string `json:"resume,omitempty"`
}

func runPull(in *invocation) error {
	from, snapshots, err := in.pullSource()
	if err != nil {
		return err
	}
	if place, ok := in.place(); ok && place.Current() != "" {
		in.catchUp(place.Current(), recorder.Reading)
	}
	result, err := remote.Pull(in.ctx, snapshots, from, remote.PullOptions{Session: in.flags.String("session"), Progress: in.progress.Update})
	err = transferFailure(err, result)
	var resume string
	if slices.ContainsFunc(result.Sessions, func(o remote.Outcome) bool { return o.Status != remote.Failed }) {
		var welcomeErr error
		resume, welcomeErr = in.welcome(snapshots, result.Sessions)
		err = cmp.Or(err, welcomeErr, from.Remember(in.ctx, snapshots.Repo(), in.flags.String("as")))
	}
	if in.json {
		return cmp.Or(in.printJSON(pullJSON{describeTransfer(from, result, err), resume}), err)
	}
	if in.printOutcomes(result.Sessions, err); resume != "" {
		in.printf("No file was changed. To go on here:\n  %s\n", resume)
	}
	return err
}

// pullSource returns the remote, and the store, which it creates if need be.
func (in *invocation) pullSource() (remote.Remote, *snapshot.Store, error) {
	store, err := in.store()
	if err != nil {
		return "", nil, err
	}
	var existing *repo.Repo
	if snapshots, err := store.Snapshots(); err == nil {
		existing = snapshots.Repo()
	} else if !errors.Is(err, session.ErrNotFound) {
		return "", nil, err
	}
	from, err := in.remote(existing)
	if root, _ := in.root(); err == nil && in.flags.String("store") == "" {
		err = project.CheckRoot(root, store.Dir())
	}
	if err == nil && existing == nil {
		var created *snapshot.Store
		if created, err = snapshot.Init(store.Dir()); err == nil {
			err = created.Close()
		}
	}
	if err != nil {
		return "", nil, err
	}
	snapshots, err := store.Snapshots()
	return from, snapshots, err
}

// welcome ties this folder to the store, and returns the command that resumes the
// likeliest of the sessions. That one becomes current, unless the folder's own has work in it.
func (in *invocation) welcome(snapshots *snapshot.Store, outcomes []remote.Outcome) (resume string, err error) {
	store := layout.Store(snapshots.Repo().Dir())
	root, err := in.root()
	if err != nil || project.CheckRoot(root, string(store)) != nil {
		return "", err
	}
	place, err := project.Register(in.ctx, store, root)
	if err != nil {
		return "", err
	}
	var best snapshot.State
	current := place.Current()
	own, _ := snapshots.Load(current) // With none, it is as empty as the session that enable starts.
	vacant := own.State.Turn.Number == 0 && own.Tip.Number == 0 || project.Awaited(store, current)
	for _, o := range outcomes {
		tip, err := snapshots.Tip(o.ID)
		if err != nil || o.Status == remote.Failed || o.Status == remote.Unchanged && !vacant || o.Continues || o.ParentID != "" || !project.Awaited(store, o.ID) {
			continue
		}
		if o.ID == current || best.ID == "" || best.ID != current && tip.Session.UpdatedAt.After(best.UpdatedAt) {
			best = tip.Session
		}
	}
	if best.ID == "" {
		return "", nil
	}
	if vacant {
		err = place.SetCurrent(best.ID)
	}
	return term.Quote("sessgit", "resume", snapshot.ShortID(best.ID)), err
}
