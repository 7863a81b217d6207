package repo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestEveryFaultPointLeavesAWorkingStore(t *testing.T) {
	writer := testutil.Build(t, "./repo/testdata/writer", "faults")
	for _, mode := range []string{"torn", "power", "content", "enospc"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			home := testutil.NewHome(t)
			point := 1
			for ; ; point++ {
				dir := filepath.Join(home.Temp, fmt.Sprint(mode, point))
				if !runWithFault(t, home, writer, dir, fmt.Sprintf("%s:%d", mode, point)) {
					break
				}
			}
			if mode != "enospc" {
				runWithFault(t, home, writer, filepath.Join(home.Temp, "end"), mode+":end")
			}
			t.Logf("%d points", point-1)
			equal(t, point > 50, true)
		})
	}
}

// runWithFault checks the store that a fault leaves, and reports whether it struck.
func runWithFault(t *testing.T, home *testutil.Home, writer, dir, fault string) bool {
	cmd := home.Command("", writer, dir)
	cmd.Env = append(cmd.Env, "SESSGIT_FAULT="+fault, "SESSGIT_FAULT_LOG="+dir+".log", "TMPDIR="+home.Temp)
	result := home.Run(cmd)
	log := string(must(os.ReadFile(dir + ".log")))
	defer func() {
		if t.Failed() {
			t.Logf("%s: %+v\n%s", fault, result, log)
		}
	}()
	equal(t, result.Code <= 1 && strings.Count(result.Stderr, "\n") <= 1, true)
	if _, err := Open(dir); err == nil {
		home.Fsck(dir)
	} else if strings.Contains(result.Stdout, "created") || !errors.Is(err, ErrNotFound) {
		t.Fatal(err)
	}
	r, err := Init(dir, "readme\n")
	check(t, err)
	defer r.Close()
	f := fixture{r, t, home}
	if tip, err := f.Ref(branch); !errors.Is(err, ErrNotFound) || strings.Contains(result.Stdout, "published") {
		check(t, err)
		f.wantFile(tip, "checkpointed\n")
	}
	if strings.Contains(result.Stdout, "deleted") {
		_, err := f.Ref("refs/heads/gone")
		wantError(t, err, ErrNotFound)
	}
	f.wantFile(f.record(branch, "next"), "next")
	check(t, f.dropCheckpoints(t.Context()))
	check(t, f.Consolidate(t.Context()))
	f.wantTidy()
	return strings.Contains(log, "FAULT")
}

// Git may fail when files move under it, but no turn may be lost.
func TestWritersBesideGcAndConsolidate(t *testing.T) {
	const writers, leastTurns, leastRounds = 4, 25, 8
	f := newFixture(t)
	var rounds, running atomic.Int32
	running.Store(writers)
	turns := make([]int, writers)
	steps := []func() error{
		func() error {
			for running.Load() > 0 {
				_ = f.home.Command(f.dir, "git", "gc", "-q", "--prune=now").Run()
				rounds.Add(1)
			}
			return nil
		},
	}
	for w := range writers {
		r := f.reopen().Repo
		steps = append(steps, func() error {
			defer running.Add(-1)
			for tip := (ID{}); turns[w] < leastTurns || rounds.Load() < leastRounds; turns[w]++ {
				b := r.NewBatch()
				next := stage(b, tip, fmt.Sprint(w, turns[w]))
				err := b.Publish(t.Context(), RefUpdate{Name: fmt.Sprint(branch, w), Old: tip, New: next})
				if err == nil && !tip.IsZero() {
					_, err = fileAt(r, tip)
				}
				if err == nil && r.NeedsConsolidation() {
					err = r.Consolidate(t.Context())
				}
				if tip = next; err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, together(steps...))
	f.fsck()
	f.git("gc", "-q", "--prune=now")
	for w, count := range turns {
		equal(t, f.git("rev-list", "--count", fmt.Sprint(branch, w)), fmt.Sprint(count))
	}
	f.wantTidy()
	t.Logf("%v turns beside %d rounds of gc", turns, rounds.Load())
}

// A whole gc runs in the one window where a pack is in the store and no ref
// reaches it.
func TestGcBetweenThePackAndTheRef(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	text := string(noise(1, 2*flushSize))
	tip := stage(b, ID{}, text)
	f.git("gc", "-q", "--prune=now")
	check(t, b.seal(""))
	f.git("gc", "-q", "--prune=now")
	check(t, b.Publish(t.Context(), RefUpdate{Name: branch, New: tip}))
	f.reopen().wantFile(tip, text)
	f.fsck()
}

// Gc may already have condemned an unreachable pack, by its name.
func TestARepeatedPackGetsANewName(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	stage(b, ID{}, "again")
	check(t, b.seal(""))
	condemned := b.kept[0].base
	b.Discard()
	tip := f.record(branch, "again")
	check(t, firstError(os.Remove(condemned+".pack"), os.Remove(condemned+".idx")))
	f.reopen().wantFile(tip, "again")
	f.fsck()
}
