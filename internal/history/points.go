package history

import (
	"context"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/snapshot"
)

// KindUnrecorded is the kind of the point that stands for the workspace as it is now.
const KindUnrecorded snapshot.Kind = "unrecorded"

// Point is something that happened to the files, and the way back to just before it.
type Point struct {
	Rev     string        `json:"rev"`    // empty, like Commit, for changes not yet recorded
	Commit  string        `json:"commit"` // the state after it
	Kind    snapshot.Kind `json:"kind"`
	Turn    int           `json:"turn"`
	At      time.Time     `json:"at"`
	Summary string        `json:"summary"`
	Changed int           `json:"changed"` // files, the deleted ones included
	Deleted []string      `json:"deleted"`
	// Lost are those of Deleted that were not recorded, and so do not come back.
	Lost []workspace.Skipped `json:"lost,omitempty"`
	Back WayBack             `json:"-"`
}

// WayBack is the restore that takes a point back.
type WayBack struct {
	Rev       string
	FilesOnly bool
	Foreign   bool // Rev is a snapshot of another session
}

// PointOptions says how far back [Points] looks. Every field may be left empty.
type PointOptions struct {
	Limit int
	Since time.Time
	Now   *Change // from [Unrecorded]
}

// Points lists, newest first, each turn of a session and whatever else changed its
// files. If the list reaches back to the session that had the folder before, earlier is its id.
func Points(ctx context.Context, s *snapshot.Store, tip snapshot.Snapshot, o PointOptions) (points []Point, earlier string, err error) {
	list := pointList{store: s}
	if o.Now != nil {
		now := Point{
			Kind: KindUnrecorded, Turn: tip.Turn(), At: time.Now().UTC(), Summary: "Changes that are not recorded yet",
			Back: WayBack{Rev: tip.Commit.Short(), FilesOnly: true},
		}
		if err := list.add(ctx, now, *o.Now); err != nil {
			return nil, "", err
		}
	}
	for item, err := range Log(ctx, s, tip, o.Since, Filter{All: true}) {
		if o.Limit > 0 && len(list.points) >= o.Limit {
			break
		}
		if err != nil {
			return nil, "", err
		}
		if err := list.addItem(ctx, item, tip.Session.ID); err != nil {
			return nil, "", err
		}
	}
	return list.points, list.earlier, nil
}

type pointList struct {
	store   *snapshot.Store
	points  []Point
	earlier string
}

func (l *pointList) addItem(ctx context.Context, item Item, session string) error {
	snap := item.Commit
	p := Point{Rev: Rev(snap), Commit: snap.Commit.String(), Kind: snap.Kind, Turn: snap.Turn(), At: snap.At, Summary: snap.Summary()}
	switch {
	case snap.Parent.IsZero():
		// People often start a new session before they see that files are gone.
		previous, ok := capturedBefore(l.store, session, snap)
		if !ok {
			return nil
		}
		l.earlier = previous.Session.ID
		p.Summary, p.Back = "Changes before this session began", WayBack{Rev: previous.Commit.Short(), FilesOnly: true, Foreign: true}
		return l.add(ctx, p, Between(l.store, previous, snap))
	case snap.Kind == snapshot.Supplement: // Its changes are listed with its turn.
		return nil
	}
	c, err := ChangeOf(l.store, item.Whole)
	if err != nil {
		return err
	}
	p.Back.Rev = revBefore(snap)
	return l.add(ctx, p, c)
}

// add keeps a point if it is a turn or changed files.
func (l *pointList) add(ctx context.Context, p Point, c Change) error {
	files, err := c.Files(ctx)
	if err != nil || len(files) == 0 && p.Kind != snapshot.Delta {
		return err
	}
	p.Changed, p.Deleted, p.Lost = len(files), []string{}, lostAmong(files)
	for _, file := range files {
		if file.Status == patch.Deleted {
			p.Deleted = append(p.Deleted, file.Path)
		}
	}
	l.points = append(l.points, p)
	return nil
}

// capturedBefore returns the snapshot that looked at a session's folder just before
// snap did. One that was deleted, lost its files or cannot be read is no way back.
func capturedBefore(s *snapshot.Store, session string, snap snapshot.Snapshot) (previous snapshot.Snapshot, ok bool) {
	place, err := project.Of(layout.Store(s.Repo().Dir()), session)
	if err != nil || !place.Exists() || snap.Files.IsZero() {
		return previous, false
	}
	log := place.CapturesSince(snap.At)
	i := slices.IndexFunc(log, func(c project.Capture) bool { return c.Snapshot == snap.ID })
	if i < 1 {
		return previous, false
	}
	tip, err := s.Tip(log[i-1].Session)
	if err != nil {
		return previous, false
	}
	previous, err = s.At(tip, log[i-1].Number)
	return previous, err == nil && previous.ID == log[i-1].Snapshot && !previous.Files.IsZero()
}
