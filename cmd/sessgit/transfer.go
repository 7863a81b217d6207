package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/remote"
	"github.com/sessgit/sessgit/internal/secrets"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func rememberFlag() cli.Flag {
	return &cli.StringFlag{Name: "as", Usage: "remember REMOTE under this `NAME`"}
}

func redactFlag(usage string) cli.Flag { return &cli.BoolFlag{Name: "redact", Usage: usage} }

// remote is the one that the argument names, or else the default.
func (in *invocation) remote() (remote.Remote, error) {
	if in.flags.IsSet("as") {
		if err := remote.CheckName(in.flags.String("as")); err != nil {
			return "", in.usageError("%v", err)
		}
	}
	name := in.arg(0)
	if len(in.args) == 0 {
		settings, err := in.Settings()
		if err != nil {
			return "", err
		}
		if name = settings.Text("remote"); name == "" {
			return "", in.usageError("no remote is remembered yet, so name a git repository by its URL or path")
		}
	}
	root, err := in.Root()
	if err != nil {
		return "", err
	}
	var store *repo.Repo // nil before the first pull
	if snapshots, err := in.Snapshots(); err == nil {
		store = snapshots.Repo()
	} else if !errors.Is(err, session.ErrNotFound) {
		return "", err
	}
	return remote.Resolve(in.ctx, store, root, name)
}

// allowedSecrets returns the fingerprints that the user has accepted, and adds more for good.
func (in *invocation) allowedSecrets(more ...string) ([]string, error) {
	const key = "allowedSecrets"
	split := func(lists ...string) []string {
		words := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(lists, " "), ",", " ")))
		return slices.Compact(slices.Sorted(slices.Values(words)))
	}
	more = split(more...)
	for _, word := range more {
		if !secrets.IsFingerprint(word) { // It is not repeated, as it may be the secret itself.
			return nil, in.usageError("--allow takes a fingerprint, the 12 hex digits that push prints beside a finding")
		}
	}
	settings, err := in.Settings()
	if err != nil {
		return nil, err
	}
	allowed := split(append(more, settings.Text(key))...)
	if len(more) == 0 || in.flags.Bool("dry-run") {
		return allowed, nil
	}
	snapshots, err := in.Snapshots()
	if err != nil {
		return nil, err
	}
	return allowed, snapshots.Repo().SetConfig(in.ctx, "sessgit."+key, strings.Join(split(append(more, settings.Stored(key))...), " "))
}

// transferFailure gives the errors of push and pull their codes. It keeps nil.
func transferFailure(err error, result remote.Result) error {
	switch {
	case errors.Is(err, remote.ErrSecrets):
		var paths []string
		for _, leak := range result.Leaks {
			if leak.Path != "" {
				paths = append(paths, leak.Path)
			}
		}
		return &failure{code: "secrets", status: exitProtected, paths: slices.Compact(slices.Sorted(slices.Values(paths))), cause: err}
	case errors.Is(err, remote.ErrCodeRemote):
		return &failure{code: "code_remote", status: exitProtected, cause: err}
	case errors.Is(err, remote.ErrUnrelated):
		return &failure{code: "conflict", status: exitProtected, cause: err}
	case errors.Is(err, remote.ErrRemote):
		return &failure{code: "remote", status: exitFailed, cause: err}
	}
	return err
}

type transferJSON struct {
	Remote   string           `json:"remote"`
	Sessions []remote.Outcome `json:"sessions"`
	Error    *errorJSON       `json:"error,omitempty"`
}

func describeTransfer(r remote.Remote, result remote.Result, err error) transferJSON {
	return transferJSON{r.String(), orEmpty(result.Sessions), describeError(err)}
}

// printOutcomes says what became of each session. The failure that ends the command is left to that.
func (in *invocation) printOutcomes(outcomes []remote.Outcome, last error) {
	unchanged := 0
	for _, o := range outcomes {
		name := term.Line(fmt.Sprintf("%s  %s", snapshot.ShortID(o.ID), term.Line(o.Title, 50)), 0)
		switch o.Status {
		case remote.Unchanged:
			unchanged++
		case remote.Failed:
			if last == nil || o.Error != last.Error() {
				in.warnf("%s", o.Error)
			}
		case remote.Behind:
			in.printf("%s: the remote is ahead; sessgit pull brings its turns here\n", name)
		case remote.Diverged:
			in.printf("%s: went on both here and elsewhere\n%s\n", name, indent("  ", term.Safe(divergence(o))))
		default:
			in.printf("%s: %s, %s\n", name, term.Counted(o.Turns, "new turn"), term.Counted(o.Snapshots, "snapshot"))
		}
	}
	if unchanged > 0 {
		in.printf("%s already up to date.\n", term.Counted(unchanged, "session"))
	}
}

func divergence(o remote.Outcome) string {
	id, fork := snapshot.ShortID(o.ID), snapshot.ShortID(o.Fork)
	switch {
	case o.Fork == "":
		return "A push would make a fork of your turns, and send that."
	case o.Continues:
		return fmt.Sprintf("Your work is now session %s, a fork of it, and goes on there.\n%s has %s from elsewhere. To see both: %s",
			fork, id, term.Counted(o.Turns, "turn"), term.Quote("sessgit", "compare", id, fork))
	}
	return fmt.Sprintf("It has %s from elsewhere. What was recorded here meanwhile, with no turn, is kept in the fork %s.", term.Counted(o.Turns, "new turn"), fork)
}
