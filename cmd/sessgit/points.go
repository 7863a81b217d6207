package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// recentPoints is how many points a bare restore lists.
const recentPoints = 10

// unrecordedKind is the kind of the point that stands for the workspace as it is now.
const unrecordedKind snapshot.Kind = "unrecorded"

// point is something that happened to the files, and the way back to just before it.
type point struct {
	Rev     string        `json:"rev"`    // empty, like Commit, for changes not yet recorded
	Commit  string        `json:"commit"` // the state after it
	Kind    snapshot.Kind `json:"kind"`
	Turn    int           `json:"turn"`
	At      time.Time     `json:"at"`
	Summary string        `json:"summary"`
	Changed int           `json:"changed"` // files, the deleted ones included
	Deleted []string      `json:"deleted"`
	Command string        `json:"command"`
}

// pointFinder collects the points of one session.
type pointFinder struct {
	*invocation
	snapshots *snapshot.Store
	session   *session.Session
	flags     []string // what each command needs to work from here
	points    []point
	earlier   string // the session that had the folder before, if the list reaches back to it
}

// listPoints is a bare restore: the panic button.
func listPoints(in *invocation) error {
	w, err := in.window()
	if err != nil {
		return err
	}
	snapshots, rev, err := in.resolve("")
	if err != nil {
		return err
	}
	s, err := in.get(rev.Session)
	if err != nil {
		return err
	}
	f := pointFinder{invocation: in, snapshots: snapshots, session: s, flags: in.flagsToReach(s)}
	if s.Workspace() != "" && !rev.Snapshot.Files.IsZero() {
		if err := f.addUnrecorded(rev.Snapshot); err != nil {
			in.warnf("cannot look at the files as they are now: %v", err)
		}
	}
	if err := f.addHistory(rev.Snapshot, w); err != nil {
		return err
	}
	if in.json {
		return in.printJSON(orEmpty(f.points))
	}
	in.printPoints(s, f.points)
	f.printEarlier()
	return nil
}

// flagsToReach returns the flags with which a pasted restore is not refused.
func (in *invocation) flagsToReach(s *session.Session) (flags []string) {
	if in.flags.String("store") != "" {
		flags = append(flags, "--store", in.knownStore.Dir())
	}
	if s.Workspace() != "" && (in.flags.String("C") != "" || in.checkOwnFolder(s) != nil) {
		flags = append(flags, "-C", s.Workspace())
	}
	if in.flags.String("session") != "" || in.checkAlone(s) != nil {
		flags = append(flags, "-s", snapshot.ShortID(s.ID()))
	}
	if info, err := s.Info(in.ctx); err == nil && info.Running {
		flags = append(flags, "--force")
	}
	return flags
}

func (f *pointFinder) addUnrecorded(tip snapshot.Snapshot) error {
	c, release, err := f.unrecorded(f.snapshots, tip)
	if err != nil {
		return err
	}
	defer release()
	now := point{Kind: unrecordedKind, Turn: tip.Turn(), At: time.Now().UTC(), Summary: "Changes that are not recorded yet"}
	return f.add(now, c, tip.Commit.Short(), "--files-only")
}

func (f *pointFinder) addHistory(tip snapshot.Snapshot, w window) error {
	for snap, err := range f.snapshots.History(tip) {
		if err != nil || w.full(len(f.points)) || snap.At.Before(w.since) {
			return err
		}
		if snap.Parent.IsZero() {
			return f.addHandover(snap)
		}
		if snap.Kind == snapshot.Supplement {
			continue
		}
		c, err := changeOf(f.snapshots, snap)
		if err != nil {
			return err
		}
		before := snap.Parent.Short()
		if snap.InTurn() {
			before = revOf(snap) + "^"
		}
		p := point{Rev: revOf(snap), Commit: snap.Commit.String(), Kind: snap.Kind, Turn: snap.Turn(), At: snap.At, Summary: snap.Summary()}
		if err := f.add(p, c, before); err != nil {
			return err
		}
	}
	return nil
}

// addHandover adds what changed between the folder's previous session and this one's
// baseline. People often start a new session before they see that files are gone.
func (f *pointFinder) addHandover(baseline snapshot.Snapshot) error {
	previous, ok := f.capturedBefore(baseline)
	if !ok {
		return nil
	}
	f.earlier = previous.Session.ID
	args := []string{previous.Commit.Short(), "--files-only"}
	if !slices.Contains(f.flags, "-s") {
		args = append(args, "-s", snapshot.ShortID(f.session.ID()))
	}
	p := point{Rev: revOf(baseline), Commit: baseline.Commit.String(), Kind: baseline.Kind, At: baseline.At, Summary: "Changes before this session began"}
	return f.add(p, between(f.snapshots, previous, baseline), args...)
}

// capturedBefore returns the snapshot that looked at the folder just before snap
// did, unless it has since been deleted or lost its files.
func (f *pointFinder) capturedBefore(snap snapshot.Snapshot) (previous snapshot.Snapshot, ok bool) {
	place, ok := project.Of(layout.Store(f.snapshots.Repo().Dir()), f.session.ID())
	if !ok || snap.Files.IsZero() {
		return previous, false
	}
	log := place.CapturesSince(snap.At)
	i := slices.IndexFunc(log, func(c project.Capture) bool { return c.Snapshot == snap.ID })
	if i < 1 {
		return previous, false
	}
	tip, err := f.snapshots.Tip(log[i-1].Session)
	if err == nil {
		previous, err = f.snapshots.At(tip, log[i-1].Number)
	}
	return previous, err == nil && previous.ID == log[i-1].Snapshot && !previous.Files.IsZero()
}

// add keeps a point if it is a turn or changed files. args restore the state before it.
func (f *pointFinder) add(p point, c comparison, args ...string) error {
	changed, deleted, err := f.changedPaths(c)
	if len(changed) > 0 || p.Kind == snapshot.Delta {
		p.Changed, p.Deleted = len(changed), orEmpty(deleted)
		p.Command = term.Quote(slices.Concat([]string{"sessgit", "restore"}, args, f.flags)...)
		f.points = append(f.points, p)
	}
	return err
}

func (in *invocation) printPoints(s *session.Session, points []point) {
	id := term.Line(snapshot.ShortID(s.ID()), 0)
	if len(points) == 0 {
		in.printf("Session %s has no changes to go back on. See sessgit list for other sessions.\n", id)
		return
	}
	in.printf("Nothing was changed. Recent points in session %s, newest first:\n", id)
	for _, p := range points {
		heading := in.style.Bold("now")
		if p.Kind != unrecordedKind {
			heading = in.style.Bold(p.Rev) + " " + in.style.Dim(ago(p.At))
		}
		in.printf("\n%s %s\n", heading, in.fit(p.Summary, term.Width(heading)+1))
		if len(p.Deleted) > 0 {
			in.printf("%s%s\n", margin, in.style.Red(fmt.Sprintf("deleted %s: %s", term.Counted(len(p.Deleted), "file"), named(p.Deleted))))
		}
		if others := p.Changed - len(p.Deleted); others > 0 {
			in.printf("%swrote %s\n", margin, term.Counted(others, "file"))
		}
		in.printf("%s%s %s\n", margin, in.style.Dim("to just before it:"), in.style.Cyan(p.Command))
	}
}

func (f *pointFinder) printEarlier() {
	if f.earlier == "" {
		return
	}
	command := []string{"sessgit", "restore", "-s", snapshot.ShortID(f.earlier)}
	if f.invocation.flags.String("store") != "" {
		command = append(command, "--store", f.knownStore.Dir())
	}
	f.printf("\nThe points of the session before it: %s\n", f.style.Cyan(term.Quote(command...)))
}
