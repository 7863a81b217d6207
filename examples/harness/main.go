// Harness is a small coding agent built on sessgit. Each run is one turn: it sends
// the prompt to an Anthropic-style endpoint, runs the shell commands that the model
// asks for in the current folder, without asking, and prints the reply.
//
//	export ANTHROPIC_API_KEY=... ANTHROPIC_MODEL=...
//	harness -session demo "Add a test for the parser"
//	harness -session demo -resume "Try again"
//	harness -session demo -fork 1 -as other -to ../other "Take another route"
//
// The sessgit command, run in the same folder, shows and restores its turns.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/sessgit/sessgit/session"
)

type flags struct {
	session, as, to string
	resume          bool
	fork            int
	compactAt       int64
}

func main() {
	var f flags
	flag.StringVar(&f.session, "session", "harness", "the session to start or continue")
	flag.BoolVar(&f.resume, "resume", false, "first go back to the last completed turn, files too")
	flag.IntVar(&f.fork, "fork", 0, "continue in a fork of this `turn`")
	flag.StringVar(&f.as, "as", "", "the fork's `id`")
	flag.StringVar(&f.to, "to", "", "the fork's `folder`")
	flag.Int64Var(&f.compactAt, "compact-at", 100_000, "summarise the conversation past this many `tokens`")
	flag.Parse()
	if err := run(f, strings.Join(flag.Args(), " ")); err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		os.Exit(1)
	}
}

func run(f flags, prompt string) error {
	model, err := modelFromEnv()
	switch {
	case err != nil:
		return err
	case prompt == "":
		return errors.New("no prompt: give one after the flags")
	case f.fork > 0 && f.to == "":
		return errors.New("a fork needs a folder to work in: add -to")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	store, err := session.OpenProject(".")
	if err != nil {
		return err
	}
	defer store.Close()
	sess, err := choose(ctx, store, f)
	if err != nil {
		return err
	}
	agent := agent{model: model, session: sess, compactAt: f.compactAt}
	result, err := sess.Run(ctx, session.Input{Prompt: prompt}, agent.work)
	if err == nil {
		fmt.Println(result.Reply)
	}
	return err
}

// choose starts, continues, resumes or forks the session.
func choose(ctx context.Context, store *session.Store, f flags) (*session.Session, error) {
	sess, err := store.Get(ctx, f.session)
	switch {
	case errors.Is(err, session.ErrNotFound) && !f.resume && f.fork == 0:
		return store.Create(ctx, session.Options{ID: f.session, Workspace: ".", Harness: "harness"})
	case err != nil:
		return nil, err
	case f.fork > 0:
		return sess.Fork(ctx, session.ForkOptions{Turn: f.fork, ID: f.as, Workspace: f.to})
	case f.resume:
		_, err = sess.Resume(ctx, session.ResumeOptions{})
	}
	return sess, err
}
