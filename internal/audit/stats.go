package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// Grouping says what the rows of a report are.
type Grouping string

// The groupings.
const (
	BySession Grouping = "session"
	ByModel   Grouping = "model"
	ByAgent   Grouping = "agent"
	ByDay     Grouping = "day" // on which the turn began, in local time
)

// ParseGrouping returns the grouping that name stands for, in any letter case.
func ParseGrouping(name string) (Grouping, error) {
	by := Grouping(strings.ToLower(name))
	if !slices.Contains([]Grouping{BySession, ByModel, ByAgent, ByDay}, by) {
		return "", problem.New(journal.ErrInvalid, "cannot group by %.100q: use session, model, agent or day", name)
	}
	return by, nil
}

func (by Grouping) key(t history.Turn) string {
	switch by {
	case ByModel:
		return t.Model
	case ByAgent:
		return t.Agent
	case ByDay:
		return t.At.Local().Format(time.DateOnly)
	}
	return t.Session
}

// StatsOptions says what to count. Every field may be left empty.
type StatsOptions struct {
	// Rev limits it to one session's own work, up to that point.
	Rev   *snapshot.Rev
	By    Grouping  // default: by session
	Since time.Time // leaves out turns that began earlier
	Skip  Skip
}

// Report is the totals of all that was counted, and of each group.
type Report struct {
	history.Totals
	By     Grouping `json:"by"`
	Groups []Group  `json:"groups"` // the most recently active first
}

// Group is one row of a report.
type Group struct {
	Key   string `json:"key"`             // empty for an unknown model or agent
	Title string `json:"title,omitempty"` // of a session
	history.Totals
}

// Stats sums up the turns of every session, or of one. What a fork inherited, and
// a task's cost that was also charged to its parent, are counted once.
func Stats(ctx context.Context, s *snapshot.Store, o StatsOptions) (Report, error) {
	c := counter{store: s, since: o.Since, seen: map[repo.ID]bool{}}
	var err error
	if o.Rev != nil {
		err = c.countRev(ctx, *o.Rev)
	} else {
		err = c.countAll(ctx, o.Skip)
	}
	return newReport(c.turns, cmp.Or(o.By, BySession)), err
}

// counter collects turns, each from the first history that it is met in.
type counter struct {
	store *snapshot.Store
	since time.Time
	seen  map[repo.ID]bool
	turns []history.Turn
}

func (c *counter) countRev(ctx context.Context, rev snapshot.Rev) error {
	b, err := history.Branch(c.store, rev)
	if err != nil {
		return err
	}
	return c.count(ctx, &b, nil, func(snap snapshot.Snapshot) bool { return snap.Session.Birth != b.State.Birth })
}

func (c *counter) countAll(ctx context.Context, skip Skip) error {
	branches, err := loadAll(c.store, skip)
	if err != nil {
		return err
	}
	charges := chargesIn(c.store, branches)
	for _, b := range branches {
		if b.State.UpdatedAt.Before(c.since) {
			continue
		}
		err := c.count(ctx, b, charges, func(snap snapshot.Snapshot) bool { return c.seen[snap.Commit] })
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := skip.session(b.State.ID, err); err != nil {
			return err
		}
	}
	return nil
}

func (c *counter) count(ctx context.Context, b *snapshot.Branch, charges []charge, stop func(snapshot.Snapshot) bool) error {
	line, err := history.Line(ctx, c.store, b.Tip, stop)
	if err != nil {
		return err
	}
	for _, snap := range line {
		c.seen[snap.Commit] = true
	}
	charged := func(parent, snap snapshot.Snapshot) float64 { return chargedIn(charges, parent, snap) }
	turns, err := history.Turns(c.store, append(line, history.Live(*b)), charged)
	if err != nil {
		return err
	}
	turns = slices.DeleteFunc(turns, func(t history.Turn) bool { return t.At.Before(c.since) })
	for i := range turns {
		if turns[i].Session == b.State.ID {
			turns[i].Title = b.State.Title
		}
	}
	c.turns = append(c.turns, turns...)
	return history.CountLines(ctx, c.turns[len(c.turns)-len(turns):])
}

// charge is a task's cost, as entered in its parent's journal.
type charge struct {
	parent   string
	sequence int64
	cost     float64
}

// chargesIn lists the charges for tasks that are counted themselves. It reads only
// the journals of their parents, as far as they can be read.
func chargesIn(s *snapshot.Store, branches []*snapshot.Branch) (charges []charge) {
	tasks := map[string][]string{}
	for _, b := range branches {
		if b.State.Kind == session.KindTask && b.State.Usage.Cost > 0 {
			tasks[b.State.ParentID] = append(tasks[b.State.ParentID], b.State.ID)
		}
	}
	for parent, ids := range tasks {
		for e, err := range s.Entries(parent, 1) {
			if err == nil && e.Type == journal.TypeUsage && e.Usage != nil && slices.Contains(ids, e.Name) {
				charges = append(charges, charge{parent, e.Sequence, e.Usage.Cost})
			}
		}
	}
	return charges
}

func chargedIn(charges []charge, parent, snap snapshot.Snapshot) (cost float64) {
	for _, c := range charges {
		if c.sequence > parent.Session.Sequence && c.sequence <= snap.Session.Sequence && c.parent == snap.Session.ID {
			cost += c.cost
		}
	}
	return cost
}

func newReport(turns []history.Turn, by Grouping) Report {
	slices.Reverse(turns)
	slices.SortStableFunc(turns, func(a, b history.Turn) int { return b.At.Compare(a.At) })
	report := Report{By: by, Groups: []Group{}}
	rows := map[string]int{}
	for _, turn := range turns {
		key := by.key(turn)
		if _, ok := rows[key]; !ok {
			rows[key] = len(report.Groups)
			report.Groups = append(report.Groups, Group{Key: key})
			if by == BySession {
				report.Groups[rows[key]].Title = turn.Title
			}
		}
		report.Groups[rows[key]].Add(turn.Totals)
		report.Add(turn.Totals)
	}
	roundCost(&report.Totals)
	for i := range report.Groups {
		roundCost(&report.Groups[i].Totals)
	}
	return report
}

// roundCost drops what sums and differences of floats leave behind.
func roundCost(t *history.Totals) { t.Usage.Cost = math.Round(t.Usage.Cost*1e9) / 1e9 }
