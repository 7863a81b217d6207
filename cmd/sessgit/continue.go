package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
)

// continueFlags belong to the commands after which an agent goes on.
func continueFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "agent", Usage: "hand the conversation over to `AGENT`"},
		&cli.BoolFlag{Name: "exec", Usage: "start the agent, in place of printing its command"},
	}
}

// catchUp records what a session's agent has done since its last hook.
func (in *invocation) catchUp(s *session.Session, purpose recorder.Purpose) error {
	if in.flags.Bool("dry-run") {
		return nil
	}
	r, err := in.recorder()
	if err != nil {
		return err
	}
	// Going back is what mends a wreck, so an unreadable transcript must not prevent it.
	if err := r.CatchUp(in.ctx, s, purpose); err != nil && in.ctx.Err() == nil {
		in.warnf("cannot catch up with the agent's transcript: %v", err)
	}
	return nil
}

// sequel is what must be known before files change, for agents to go on afterwards.
type sequel struct {
	in        *invocation
	installer install.Installer
	named     agent.Adapter   // by --agent
	hooked    []agent.Adapter // with hooks in the session's folder
}

// continueJSON is how to go on with a session in its agent.
type continueJSON struct {
	Command    string   `json:"command"` // for a shell, from the current folder
	Argv       []string `json:"argv"`    // to run in Dir
	Dir        string   `json:"dir"`
	Transcript string   `json:"transcript"`
	Notes      []string `json:"notes"` // what does not carry over, and what to approve
}

// planSequel checks the flags of [continueFlags], before anything is changed.
func (in *invocation) planSequel(s *session.Session) (q sequel, err error) {
	q.in = in
	q.installer, _ = install.System() // Without a home folder there are no agents' settings.
	if name := in.flags.String("agent"); name != "" {
		named, err := in.adapters(name)
		if err != nil {
			return q, err
		}
		q.named = named[0]
	}
	if root := s.Workspace(); root != "" {
		q.hooked = q.installer.Present(root)
	}
	if !in.flags.Bool("exec") {
		return q, nil
	}
	if in.json {
		return q, in.usageError("--exec hands the output to the agent, so it cannot go with --json")
	}
	if a, err := q.agentOf(s); a == nil && err == nil {
		return q, in.usageError("--exec needs an agent, and none has worked in this session: name one with --agent")
	}
	return q, nil
}

// asked reports whether the user has asked for an agent to go on.
func (q sequel) asked() bool { return q.named != nil || q.in.flags.Bool("exec") }

func (q sequel) agentOf(s *session.Session) (agent.Adapter, error) {
	if q.named != nil {
		return q.named, nil
	}
	snapshots, err := q.in.snapshots()
	if err != nil {
		return nil, err
	}
	b, err := snapshots.Load(s.ID())
	return recorder.AgentOf(b.State), err
}

// keepHooks puts back the hooks that the files just written lack, and adds those
// of more. It returns what the user must approve.
func (q sequel) keepHooks(root string, more ...agent.Adapter) (approvals []string) {
	store, err := q.in.store()
	if root == "" || err != nil || q.in.flags.Bool("dry-run") {
		return nil
	}
	added, err := q.installer.Ensure(slices.Concat(q.hooked, more), layout.Store(store.Dir()), root)
	if err != nil {
		q.in.warnf("agents are not recorded in %s: %v", root, err)
	}
	for _, h := range added {
		if h.Changed && h.Approval != "" {
			approvals = append(approvals, h.Approval)
		}
	}
	return approvals
}

// write gives the session's agent a new session of its own to go on with, in the
// session's folder or else this one. It returns nil if there is no agent or no conversation.
func (q sequel) write(s *session.Session) (*continueJSON, error) {
	dir := s.Workspace()
	a, err := q.agentOf(s)
	if a == nil || err != nil {
		q.keepHooks(dir)
		return nil, err
	}
	if dir == "" {
		if dir, err = q.in.root(); err != nil {
			return nil, err
		}
	}
	approvals := q.keepHooks(s.Workspace(), a)
	r, err := q.in.recorder()
	if err != nil {
		return nil, err
	}
	written, err := r.Continue(q.in.ctx, s.ID(), a, dir)
	if errors.Is(err, agent.ErrEmpty) {
		q.in.notef("There is no conversation yet at that point: start the agent afresh.")
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w: the session itself is ready, so try again with %s", err, term.Quote("sessgit", "resume", s.ID()))
	}
	next := &continueJSON{Command: term.Quote(written.Argv...), Argv: written.Argv, Dir: dir, Transcript: written.Path, Notes: orEmpty(slices.Concat(written.Notes, approvals))}
	if dir != project.RealPath(".") {
		next.Command = term.Quote("cd", dir) + " && " + next.Command
	}
	return next, nil
}

// goOn tells the user how to continue, or under --exec does so. The command goes
// to standard output unless that is kept for an id.
func (in *invocation) goOn(next *continueJSON, stdout bool) error {
	if next == nil || in.json {
		return nil
	}
	for _, note := range next.Notes {
		in.notef("%s", note)
	}
	if in.flags.Bool("exec") {
		return in.startAgent(next)
	}
	if in.notef("To go on:"); stdout {
		in.printf("%s\n", next.Command)
	} else {
		in.notef("%s", next.Command)
	}
	return nil
}

// startAgent puts the agent in this process's place, so that the terminal and its
// signals are wholly the agent's.
func (in *invocation) startAgent(next *continueJSON) error {
	program, err := exec.LookPath(next.Argv[0])
	if err == nil {
		err = cmp.Or(in.closeOutput(), os.Chdir(next.Dir), os.Setenv("PWD", next.Dir))
	}
	if err == nil {
		err = syscall.Exec(program, next.Argv, os.Environ())
	}
	return fmt.Errorf("cannot start the agent: %w: once it can be, go on with %s", err, next.Command)
}
