package audit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/audit"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// wantStats takes the total, then each group, as "KEY TURNS INPUT COST".
func (f *fixture) wantStats(o audit.StatsOptions, want ...string) {
	f.Helper()
	report := must(audit.Stats(f.ctx, f.snapshots(), o))
	var got []string
	for _, g := range append([]audit.Group{{Key: "all", Totals: report.Totals}}, report.Groups...) {
		got = append(got, fmt.Sprint(g.Key, " ", g.Turns, g.Usage.Input, g.Usage.Cost))
	}
	f.equal(got, want)
}

func (f *fixture) rev(rev string) *snapshot.Rev { return new(must(f.snapshots().Resolve(rev, ""))) }

func TestStatsCountsWhatForksInheritOnce(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	f.turn(s, "one", nil, spent("small", 1, 0))
	f.supplement(s, spent("small", 2, 0))
	running := f.begin(s, "two", spent("large", 10, 0))
	fork := must(s.Fork(f.ctx, session.ForkOptions{ID: "fork", Whole: true}))
	must(running.End(f.ctx, session.Outcome{}))
	between := time.Now()
	f.begin(fork, "three", spent("large", 100, 0))

	f.wantStats(audit.StatsOptions{}, "all 3 113 0", "fork 1 100 0", "s 2 13 0")
	f.wantStats(audit.StatsOptions{By: audit.ByModel}, "all 3 113 0", "large 2 110 0", "small 1 3 0")
	f.wantStats(audit.StatsOptions{By: audit.ByAgent}, "all 3 113 0", "bot-s 3 113 0")
	f.wantStats(audit.StatsOptions{Since: between}, "all 1 100 0", "fork 1 100 0")
	f.wantStats(audit.StatsOptions{Rev: f.rev("fork")}, "all 1 100 0", "fork 1 100 0")
	f.wantStats(audit.StatsOptions{Rev: f.rev("s@1")}, "all 1 3 0", "s 1 3 0")
}

func TestStatsCountsATasksCostOnce(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	running := f.begin(s, "delegate", spent("m", 1, 0.1))
	task := must(s.CreateTask(f.ctx, "task", "Task"))
	f.turn(task, "work", nil, spent("m", 10, 0.2))
	check(task.End(f.ctx))
	must(running.End(f.ctx, session.Outcome{}))
	f.wantStats(audit.StatsOptions{}, "all 2 11 0.3", "task 1 10 0.2", "s 1 1 0.1")
	f.wantStats(audit.StatsOptions{Rev: f.rev("s")}, "all 1 1 0.3", "s 1 1 0.3")
}

func TestTurnsCountOnlyTheAgentsNetChange(t *testing.T) {
	f := setup(t)
	write(f.dir, files{"a": "1\n2\n"})
	s := f.start("s")
	running := f.begin(s, "one", call("{}"))
	write(f.dir, files{"a": "1\ntry\ntry\n"})
	must(s.Snapshot(f.ctx, session.SnapshotOptions{}))
	write(f.dir, files{"a": "1\nx\ny\nz\n"})
	must(running.End(f.ctx, session.Outcome{}))
	write(f.dir, files{"mine": "m\n"})
	f.turn(s, "two", files{"a": ""})
	must(s.Restore(f.ctx, must(s.Resolve(f.ctx, "@0")), session.RestoreOptions{}))
	var got []string
	line := must(history.Line(f.ctx, f.snapshots(), f.rev("s").Snapshot, func(snapshot.Snapshot) bool { return false }))
	turns := must(history.Turns(f.snapshots(), line, nil))
	if err := history.CountLines(f.ctx, turns); err != nil {
		t.Fatal(err)
	}
	for _, turn := range turns {
		got = append(got, fmt.Sprintf("@%d +%d -%d calls=%d", turn.Number, turn.Added, turn.Deleted, turn.ToolCalls))
	}
	f.equal(got, []string{"@1 +3 -1 calls=1", "@2 +0 -4 calls=0"})
}
