package audit

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Totals is what some work took, and what it changed.
type Totals struct {
	Turns      int           `json:"turns"`
	DurationMS int64         `json:"duration_ms"` // of the turns that have ended
	Usage      journal.Usage `json:"usage"`
	ToolCalls  int           `json:"tool_calls"`
	Lines
}

// Lines counts changed lines. Binary files have none.
type Lines struct {
	Added   int `json:"lines_added"`
	Deleted int `json:"lines_deleted"`
}

func (t *Totals) add(u Totals) {
	t.Turns += u.Turns
	t.DurationMS += u.DurationMS
	t.Usage = t.Usage.Add(u.Usage)
	t.ToolCalls += u.ToolCalls
	t.Added += u.Added
	t.Deleted += u.Deleted
}

// Turn is the totals of one turn. What a session spent before its own first turn
// is a Turn whose Turns is 0.
type Turn struct {
	Session string // the one that ran it
	Title   string // that session's
	Number  int
	Agent   string
	Model   string // the last that it used
	At      time.Time
	Totals

	before, after snapshot.Files
}

// Turns returns the turns in the history of tip, oldest first, with those that a
// fork inherited. It compares the files of each: for a few turns of a long
// session, use [LinesChanged].
func Turns(ctx context.Context, s *snapshot.Store, tip snapshot.Snapshot) ([]Turn, error) {
	history, err := historyUntil(ctx, s, tip, func(snapshot.Snapshot) bool { return false })
	if err != nil {
		return nil, err
	}
	turns := tally(history, nil)
	return turns, countLines(ctx, s.Repo(), turns)
}

// LinesChanged counts the lines in which two states of a workspace differ. It is
// zero if either recorded no files.
func LinesChanged(ctx context.Context, r *repo.Repo, before, after snapshot.Files) (n Lines, err error) {
	if before.IsZero() || before.Tree == after.Tree {
		return n, nil
	}
	for file, err := range patch.Diff(ctx, r, workspace.Files(before), workspace.Files(after), patch.Options{}) {
		if err != nil {
			return n, err
		}
		n.Added, n.Deleted = n.Added+file.Added, n.Deleted+file.Deleted
	}
	return n, nil
}

func countLines(ctx context.Context, r *repo.Repo, turns []Turn) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range turns {
		group.Go(func() (err error) {
			turns[i].Lines, err = LinesChanged(ctx, r, turns[i].before, turns[i].after)
			return err
		})
	}
	return group.Wait()
}

// historyUntil returns the history of tip, oldest first. It starts with the newest
// snapshot that stop is true of, or else with a zero one before the root.
func historyUntil(ctx context.Context, s *snapshot.Store, tip snapshot.Snapshot, stop func(snapshot.Snapshot) bool) ([]snapshot.Snapshot, error) {
	var history []snapshot.Snapshot
	var base snapshot.Snapshot
	for snap, err := range s.History(tip) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		if stop(snap) {
			base = snap
			break
		}
		history = append(history, snap)
	}
	history = append(history, base)
	slices.Reverse(history)
	return history, nil
}

// tally sums up by turn what each snapshot adds to the one before, less the charges.
func tally(history []snapshot.Snapshot, charges []charge) []Turn {
	var turns []Turn
	// A fork repeats its source's entries up to its first snapshot, of kind Fork.
	repeating := false
	for i, snap := range history[1:] {
		parent, state := history[i], snap.Session
		repeating = state.Lineage != nil && (repeating || state.Birth != parent.Session.Birth)
		if repeating {
			repeating = snap.Kind != snapshot.Fork
			continue
		}
		if n := len(turns); n == 0 || turns[n-1].Session != state.ID || turns[n-1].Number != snap.Turn() {
			turns = append(turns, Turn{Session: state.ID, Number: snap.Turn(), At: snap.At, before: parent.Files, after: parent.Files})
		}
		turn := &turns[len(turns)-1]
		turn.take(parent, snap)
		turn.Usage.Cost -= chargedIn(charges, parent, snap)
	}
	return slices.DeleteFunc(turns, func(t Turn) bool { return t.Totals == Totals{} })
}

// take adds what snap has that its parent lacks.
func (t *Turn) take(parent, snap snapshot.Snapshot) {
	was, now := parent.Session.Turn, snap.Session.Turn
	t.Title, t.Agent, t.Model = snap.Session.Title, snap.Session.Harness, now.Model
	if was.Number != now.Number {
		t.Turns, t.At, was = 1, now.StartedAt, snapshot.Turn{}
	}
	t.Usage = t.Usage.Add(snap.Session.Usage.Sub(parent.Session.Usage))
	t.ToolCalls += now.ToolCalls - was.ToolCalls
	if t.Turns == 0 {
		return
	}
	if now.EndedAt.After(now.StartedAt) {
		t.DurationMS = now.EndedAt.Sub(now.StartedAt).Milliseconds()
	}
	// Once the user has changed a file, later snapshots no longer show the turn's work alone.
	if byAgent(snap) && parent.Files == t.after {
		t.after = snap.Files
	}
}
