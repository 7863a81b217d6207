package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Result is what one line of work did after a fork point.
type Result struct {
	ID      string         `json:"id"` // of the session
	Title   string         `json:"title"`
	Commit  string         `json:"commit"`
	Status  journal.Status `json:"status"` // of its last turn; empty if it took none
	Check   *Check         `json:"check"`  // nil unless these very files were checked
	Turns   int            `json:"turns"`
	Usage   journal.Usage  `json:"usage"`
	Seconds float64        `json:"seconds"` // spent in turns
	Files   []patch.File   `json:"files"`
	Added   int            `json:"added"` // lines
	Deleted int            `json:"deleted"`
}

// ForkPoint returns the newest snapshot in the history of all revs.
func ForkPoint(s *snapshot.Store, revs ...snapshot.Rev) (point snapshot.Snapshot, err error) {
	point = revs[0].Snapshot
	for _, rev := range revs[1:] {
		if point, err = fork.Base(s, point, rev.Snapshot); errors.Is(err, snapshot.ErrNotFound) {
			return point, Unrelated(revs[0], rev)
		} else if err != nil {
			return point, err
		}
	}
	return point, nil
}

// Unrelated is the error for two sessions that share no history.
func Unrelated(a, b snapshot.Rev) error {
	hint := "name forks of one session"
	if from := b.Snapshot.Session.Lineage; from != nil {
		hint = "the second is a fork of " + snapshot.ShortID(from.Session) + ", so name that session"
	}
	return problem.New(journal.ErrInvalid, "sessions %s and %s are unrelated, with no fork point: %s", snapshot.ShortID(a.Session), snapshot.ShortID(b.Session), hint)
}

// since returns the snapshots after point, up to tip, newest first.
func since(s *snapshot.Store, point, tip snapshot.Snapshot) (line []snapshot.Snapshot, err error) {
	for snap, err := range s.History(tip) {
		if err != nil || snap.Number <= point.Number {
			return line, err
		}
		line = append(line, snap)
	}
	return line, nil
}

// afterSetup returns the snapshot from which a line's changes count: the fork point,
// or the setup that came right after it.
func afterSetup(point snapshot.Snapshot, line []snapshot.Snapshot) snapshot.Snapshot {
	if len(line) == 0 || line[len(line)-1].Kind != snapshot.Fork {
		return point
	}
	for _, snap := range slices.Backward(line) {
		if snap.Turn() != point.Turn() {
			break
		}
		if snap.Kind == snapshot.Edit && snap.Values[setupValue] != nil {
			return snap
		}
	}
	return point
}

// Start returns the snapshot from which the changes of theirs are new to ours: the
// one that ours last applied, else the fork point after any setup.
func Start(s *snapshot.Store, ours, theirs snapshot.Rev) (snapshot.Snapshot, error) {
	point, err := ForkPoint(s, ours, theirs)
	if err != nil {
		return point, err
	}
	here, hereErr := since(s, point, ours.Snapshot)
	there, thereErr := since(s, point, theirs.Snapshot)
	if err := cmp.Or(hereErr, thereErr); err != nil {
		return point, err
	}
	if len(there) == 0 {
		return point, problem.New(journal.ErrInvalid, "snapshot %s is in this session's own history, so it has nothing to bring: name a fork, or go back with sessgit restore", point.Commit.Short())
	}
	for _, snap := range here {
		if snap.Restored == nil {
			continue
		}
		if snap.Restored.Op != "apply" || snap.Restored.Interrupted {
			break // It may have taken an earlier apply back.
		}
		if i := slices.IndexFunc(there, func(t snapshot.Snapshot) bool { return t.ID == snap.Restored.From.Snapshot }); i >= 0 && there[i].Files != theirs.Snapshot.Files {
			return there[i], nil
		}
	}
	return afterSetup(point, there), nil
}

// Compare sums up what each rev did after point.
func Compare(ctx context.Context, s *snapshot.Store, point snapshot.Snapshot, revs []snapshot.Rev) ([]Result, error) {
	results := make([]Result, len(revs))
	for i, rev := range revs {
		line, err := since(s, point, rev.Snapshot)
		if err != nil {
			return nil, err
		}
		r := &results[i]
		*r = Result{ID: rev.Session, Title: rev.Snapshot.Session.Title, Commit: rev.Snapshot.Commit.String(), Files: []patch.File{}}
		r.addTurns(point, line)
		if r.Check, err = checkOf(s, point, rev); err != nil {
			return nil, err
		}
		for file, err := range patch.Diff(ctx, s.Repo(), workspace.Files(afterSetup(point, line).Files), workspace.Files(rev.Snapshot.Files), patch.Options{}) {
			if err != nil {
				return nil, err
			}
			r.Files, r.Added, r.Deleted = append(r.Files, file), r.Added+file.Added, r.Deleted+file.Deleted
		}
	}
	return results, nil
}

// addTurns counts each turn as its newest snapshot has it.
func (r *Result) addTurns(point snapshot.Snapshot, line []snapshot.Snapshot) {
	for _, snap := range slices.CompactFunc(slices.Clone(line), func(a, b snapshot.Snapshot) bool { return a.Turn() == b.Turn() }) {
		turn := snap.Session.Turn
		if turn.Number == point.Turn() {
			return
		}
		r.Status = cmp.Or(r.Status, turn.Status, journal.Incomplete)
		r.Turns, r.Usage = r.Turns+1, r.Usage.Add(turn.Usage)
		r.Seconds += max(0, cmp.Or(turn.EndedAt, snap.At).Sub(turn.StartedAt).Seconds())
	}
}

// checkOf finds the newest check of a rev's files. It is stored after the turn that
// it judges, so the search begins at the session's tip.
func checkOf(s *snapshot.Store, point snapshot.Snapshot, rev snapshot.Rev) (*Check, error) {
	tip, err := s.Tip(rev.Session)
	if err != nil {
		return nil, err
	}
	line, err := since(s, point, tip)
	for _, snap := range line {
		var c Check
		if snap.Files == rev.Snapshot.Files && json.Unmarshal(snap.Values[checkValue], &c) == nil {
			return &c, nil
		}
	}
	return nil, err
}

// Parting is where two conversations part.
type Parting struct {
	Shared int `json:"shared_messages"`
	// Next is the message that follows on each side, or nil where that side ends.
	Next [2]*journal.Message `json:"next"`
}

// PartingOf compares two conversations by what was said, so that forks which were
// given one prompt part at the answer.
func PartingOf(s *snapshot.Store, a, b snapshot.Snapshot) (p Parting, err error) {
	var sides [2][]*journal.Message
	for i, snap := range []snapshot.Snapshot{a, b} {
		path, err := s.Path(snap)
		if err != nil {
			return p, err
		}
		for _, e := range path {
			if e.Message != nil && !e.Message.Hidden {
				sides[i] = append(sides[i], e.Message)
			}
		}
	}
	for p.Shared < min(len(sides[0]), len(sides[1])) && sameWords(sides[0][p.Shared], sides[1][p.Shared]) {
		p.Shared++
	}
	for i, side := range sides {
		if p.Shared < len(side) {
			p.Next[i] = side[p.Shared]
		}
	}
	return p, nil
}

func sameWords(a, b *journal.Message) bool {
	return a.Role == b.Role && Words(a) == Words(b)
}

// Words is a message's text, followed by the tools that it calls.
func Words(m *journal.Message) string {
	text := m.Text
	for _, call := range m.ToolCalls {
		text += "\n" + call.Name + " " + call.Arguments
	}
	return text
}
