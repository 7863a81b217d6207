package workspace

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var benchFiles = flag.Int("files", 10_000, "how many files the benchmarks' workspace has")

const filesPerFolder = 9

func benchPath(i int) string {
	dir := i / filesPerFolder
	return fmt.Sprintf("pkg%d/sub%d/source_%d.go", dir/40, dir%40, i%filesPerFolder)
}

func benchFixture(b *testing.B) *fixture {
	x := newFixture(b, files{gitignoreName: "*.o\n"})
	for i := range *benchFiles {
		x.write(files{benchPath(i): strings.Repeat(fmt.Sprintln("line of file", i), 100)})
	}
	settle()
	x.snap()
	b.ReportAllocs()
	return x
}

func BenchmarkWorkspace(b *testing.B) {
	x := benchFixture(b)
	// The floor for a scan: open each folder, and stat each file in it.
	b.Run("bare-stat", func(b *testing.B) {
		type listing struct {
			path    string
			entries []entry
		}
		var all []listing
		for _, f := range x.snap().folders {
			all = append(all, listing{f.path, f.record.entries(nil)})
		}
		root := must(openRoot(x.Root))(b)
		defer root.close()
		for b.Loop() {
			check(b, forEach(b.Context(), all, func(l *listing, _ *struct{}) error {
				dir, err := root.open(l.path)
				defer dir.close()
				for i := 0; i < len(l.entries) && err == nil; i++ {
					_, err = dir.lstat(l.entries[i].name)
				}
				return err
			}))
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			x.try(x.options())
		}
	})
	b.Run("five-edits", func(b *testing.B) {
		for turn := 0; b.Loop(); turn++ {
			for i := range 5 {
				x.write(files{benchPath((turn*5 + i) * 997 % *benchFiles): fmt.Sprint(turn, i)})
			}
			x.snap()
		}
	})
	b.Run("first-capture", func(b *testing.B) {
		for b.Loop() {
			x.cold()
		}
	})
	b.Run("restore-all", func(b *testing.B) {
		intoEmptyFolder(b, x, func(y *fixture) {
			batch := y.store.NewBatch()
			defer batch.Discard()
			current := must(y.Capture(b.Context(), batch, CaptureOptions{}))(b)
			p := must(y.Plan(b.Context(), y.store, current, x.last, PlanOptions{}))(b)
			must(p.Apply(b.Context(), y.store, batch, x.options()))(b)
		})
	})
	b.Run("git-checkout", func(b *testing.B) {
		intoEmptyFolder(b, x, func(y *fixture) {
			y.home.Git(y.Root, "--git-dir", y.store.Dir(), "--work-tree", ".", "read-tree", "--index-output", y.abs("index"), "--reset", "-u", x.last.Tree.String())
		})
	})
}

func intoEmptyFolder(b *testing.B, x *fixture, fill func(*fixture)) {
	for b.Loop() {
		y := x.sibling("copy")
		fill(y)
		b.StopTimer()
		check(b, os.RemoveAll(y.Root))
		b.StartTimer()
	}
}
