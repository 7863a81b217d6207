package experiment

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// judgeOf is a command that fails from one point on, and counts its runs.
func judgeOf(fault int, skipped map[int]bool, runs *int) func(int) (Verdict, error) {
	return func(i int) (Verdict, error) {
		switch *runs++; {
		case skipped[i]:
			return Skipped, nil
		case i >= fault:
			return Bad, nil
		}
		return Good, nil
	}
}

func TestEveryFaultIn64TurnsTakesAtMost8Runs(t *testing.T) {
	const points = 65
	for fault := range points + 1 {
		runs := 0
		if good, bad, _ := search(points, judgeOf(fault, nil, &runs)); good != fault-1 || bad != fault || runs > 8 {
			t.Errorf("fault at %d: found %d to %d in %d runs", fault, good, bad, runs)
		}
	}
}

func TestSkipsWidenTheAnswerNoMoreThanTheyMust(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		n := 1 + random.IntN(20)
		fault, skipped, runs := random.IntN(n+1), map[int]bool{}, 0
		for range random.IntN(n + 1) {
			skipped[random.IntN(n)] = true
		}
		wantGood, wantBad := fault-1, fault
		for skipped[wantGood] {
			wantGood--
		}
		for skipped[wantBad] {
			wantBad++
		}
		if good, bad, _ := search(n, judgeOf(fault, skipped, &runs)); good != wantGood || bad != wantBad || runs > n {
			t.Fatalf("fault at %d of %d, skipping %v: found %d to %d in %d runs", fault, n, skipped, good, bad, runs)
		}
	}
}

func TestBisectFindsAPlantedFaultAndLeavesTheWorkspace(t *testing.T) {
	home := testutil.NewHome(t)
	home.Setenv(t)
	dir, ctx := home.Mkdir("project"), t.Context()
	store := must(session.OpenProject(dir))
	defer store.Close()
	s := must(store.Create(ctx, session.Options{Workspace: dir}))
	fault := 1 + rand.New(rand.NewPCG(7, 64)).IntN(64)
	for n := 1; n <= 64; n++ {
		turn := must(s.Begin(ctx, session.Input{Prompt: fmt.Sprint("Turn ", n)}))
		testutil.WriteFiles(t, dir, map[string]string{"n": fmt.Sprint(n)})
		if n == fault {
			testutil.WriteFiles(t, dir, map[string]string{"src/fault": ""})
		}
		must(turn.End(ctx, session.Outcome{}))
	}
	testutil.WriteFiles(t, dir, map[string]string{"unrecorded": "mine"})
	files, refs := testutil.ReadTree(t, dir), home.Git(store.Dir(), "show-ref")

	count := filepath.Join(home.Temp, "runs")
	var found struct{ Turn, Runs int }
	out := home.MustSessgit(dir, "bisect", "--json", "--", "sh", "-c", `printf x >> "$0"; echo spoiled > n; test ! -e src/fault`, count)
	if err := json.Unmarshal([]byte(out), &found); err != nil {
		t.Fatal(err)
	}
	if runs := len(must(os.ReadFile(count))); found.Turn != fault || runs > 8 || runs != found.Runs {
		t.Errorf("the fault is in turn %d: found %+v in %d runs", fault, found, runs)
	}
	if !maps.Equal(files, testutil.ReadTree(t, dir)) || refs != home.Git(store.Dir(), "show-ref") {
		t.Error("bisect changed the workspace or a session")
	}
}
