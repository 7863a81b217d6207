package main

import (
	"fmt"
	"slices"
	"time"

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
	flags     []string // what each command needs to work from here
	points    []point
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
	f := pointFinder{invocation: in, snapshots: snapshots, flags: in.flagsToReach(s)}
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
		if err != nil || w.full(len(f.points)) || snap.At.Before(w.since) || snap.Parent.IsZero() {
			return err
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
			in.printf("%s%s\n", margin, in.style.Red(fmt.Sprintf("deleted %s: %s", counted(len(p.Deleted), "file"), named(p.Deleted))))
		}
		if others := p.Changed - len(p.Deleted); others > 0 {
			in.printf("%swrote %s\n", margin, counted(others, "file"))
		}
		in.printf("%s%s %s\n", margin, in.style.Dim("to just before it:"), in.style.Cyan(p.Command))
	}
}
