package audit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sessgit/sessgit/fork"
	"github.com/sessgit/sessgit/internal/audit"
	"github.com/sessgit/sessgit/snapshot"
)

// follow returns the snapshot at which the line that leaves a row in a lane ends.
func follow(rows []audit.Row, from, lane int) snapshot.Snapshot {
	for _, row := range rows[from+1:] {
		if row.Lane == lane || row.Lanes[lane].Below == audit.NoLink {
			return row.Snapshot
		}
	}
	return snapshot.Snapshot{}
}

func TestGraphLinesEndWhereTheyShouldWhateverTheClocksSay(t *testing.T) {
	f := setup(t)
	f.start("unrelated")
	rng := rand.New(rand.NewPCG(3, 4))
	b := f.bulk("s0")
	all := []snapshot.Snapshot{b.Branch().Tip}
	for i := 1; ; i++ {
		for range 6 {
			facts := snapshot.Facts{Kind: snapshot.Edit, At: time.Unix(1e9+rng.Int64N(20), 0)}
			if rng.IntN(3) == 0 {
				facts.Kind, facts.Restored = snapshot.Restore, &snapshot.Restored{Op: "apply", From: all[rng.IntN(len(all))].Origin()}
			}
			all = append(all, b.stage(facts, nil))
		}
		if f.publish(b); i == 8 {
			break
		}
		cut, id := all[rng.IntN(len(all))], fmt.Sprint("s", i)
		all = append(all, must(fork.Create(f.ctx, f.snapshots(), fork.At(must(f.snapshots().Load(cut.Session.ID)), cut), fork.Options{ID: id})))
		b = bulk{must(f.snapshots().Lock(f.ctx, id, nil))}
	}
	rows := must(audit.Graph(f.ctx, f.snapshots(), must(audit.Family(f.snapshots(), "s5", nil)), func(snapshot.Snapshot) bool { return true }))
	f.equal(len(rows), len(all))
	for i, row := range rows {
		snap := row.Snapshot
		if !snap.Parent.IsZero() {
			f.equal(follow(rows, i, row.Lane).Commit, snap.Parent)
		}
		if snap.Restored != nil && follow(rows, i, row.Lane).ID != snap.Restored.From.Snapshot {
			lane := slices.Index(row.Lanes, audit.Lane{Below: audit.RestoreLink})
			f.equal(follow(rows, i, lane).ID, snap.Restored.From.Snapshot)
		}
	}
}
