package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// continueFlags belong to the commands after which an agent goes on.
func continueFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "agent", Usage: "hand the conversation over to `AGENT`"},
		&cli.BoolFlag{Name: "exec", Usage: "start the agent, in place of printing its command"},
	}
}

// catchUp records what the agent of a REV's session has done since its last hook.
// It comes before the REV is resolved, which may name a turn that only it ends.
func (in *invocation) catchUp(rev string, purpose recorder.Purpose) {
	if at := strings.LastIndexByte(rev, '@'); at >= 0 {
		rev = rev[:at]
	}
	_, found, err := in.resolve(rev)
	if err != nil || in.flags.Bool("dry-run") {
		return // The command will meet the same error.
	}
	s, getErr := in.get(found.Session)
	r, err := in.recorder()
	if err = cmp.Or(getErr, err); err == nil {
		err = r.CatchUp(in.ctx, s, purpose)
	}
	// Going back is what mends a wreck, so an unreadable transcript must not prevent it.
	if err != nil && in.ctx.Err() == nil {
		in.warnf("cannot catch up with the agent's transcript: %v", err)
	}
}

// sequel is what must be known before files change, for agents to go on afterwards.
type sequel struct {
	in        *invocation
	installer install.Installer
	named     agent.Adapter   // by --agent
	from      string          // the session's folder
	hooked    []agent.Adapter // with hooks there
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
	if err := in.checkNotEmpty("agent"); err != nil {
		return q, err
	}
	if name := in.flags.String("agent"); name != "" {
		named, err := in.adapters(name)
		if err != nil {
			return q, err
		}
		q.named = named[0]
	}
	if q.from = s.Workspace(); q.from != "" {
		q.hooked = q.installer.Present(q.from)
	} else if place, ok := in.place(); ok {
		q.hooked = q.installer.Present(place.Root)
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
func (q sequel) keepHooks(s *session.Session, more ...agent.Adapter) (approvals []string) {
	store, err := q.in.store()
	root := s.Workspace()
	if root == "" || err != nil {
		return nil
	}
	added, err := q.installer.Ensure(slices.Concat(q.hooked, more), layout.Store(store.Dir()), root)
	for _, h := range added {
		q.in.notef("Put the hooks for %s in %s.", h.Agent, h.Path)
	}
	if err == nil && len(added) > 0 {
		err = s.Record(q.in.ctx, q.recordHooks)
	}
	if err != nil {
		q.in.warnf("cannot set up the agents' hooks in %s: %v", root, err)
	}
	// An agent trusts folder by folder, so hooks that came with the files count too.
	for _, a := range more {
		hooks := a.Hooks(q.installer.Env, root)
		if installed, _ := hooks.Installed(); installed && (root != q.from || len(added) > 0) {
			approvals = append(approvals, hooks.Approval)
		}
	}
	return approvals
}

// recordHooks keeps the next resume from taking the hooks for changes that it must protect.
func (q sequel) recordHooks(tx *session.Tx) error {
	changed, err := tx.Changed(q.in.ctx)
	if changed && err == nil {
		_, err = tx.Snapshot(q.in.ctx, snapshot.Facts{Kind: snapshot.Edit, Description: "Add sessgit's hooks"})
	}
	return err
}

// afterRestore is [sequel.write] for a restore or undo, where the conversation may have stayed.
func (q sequel) afterRestore(s *session.Session, r session.Restored) (*continueJSON, error) {
	switch {
	case r.Status == "" || q.in.flags.Bool("dry-run"):
		return nil, nil
	case r.Chat || q.asked():
		return q.write(s)
	}
	q.keepHooks(s)
	return nil, nil
}

// write gives the session's agent a new session of its own to go on with, in the
// session's folder or else this one. It returns nil if there is no agent or no conversation.
func (q sequel) write(s *session.Session) (*continueJSON, error) {
	dir := s.Workspace()
	a, err := q.agentOf(s)
	if a == nil || err != nil {
		q.keepHooks(s)
		return nil, err
	}
	if dir == "" {
		if dir, err = q.in.root(); err != nil {
			return nil, err
		}
	}
	approvals := q.keepHooks(s, a)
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
