package audit_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// code returns a line that compresses about as well as source code does.
func code(rng *rand.Rand) string {
	words := []string{"value", "err", "result", "index", "buffer", "return", "config", "handler", "request", "count"}
	word := func() string { return words[rng.IntN(len(words))] }
	return fmt.Sprintf("\t%s%d := %s(%s, \"%s\", %d)\n", word(), rng.IntN(100), word(), word(), word(), rng.IntN(100_000))
}

func (b bulk) turn(content files, entries ...journal.Entry) {
	must(b.Add(journal.Entry{Type: journal.TypeTurnStart, Prompt: "Change the handler"}))
	must(b.Add(append(entries, journal.Entry{Type: journal.TypeTurnEnd, Status: journal.Completed})...))
	b.stage(snapshot.Facts{Kind: snapshot.Delta, Complete: true}, content)
}

// measure also reports a program's processor time, which a busy machine disturbs less.
func measure(b *testing.B, command func() *exec.Cmd) {
	cpu := 0.0
	for b.Loop() {
		cmd := command()
		if len(must(cmd.Output())) == 0 {
			b.Fatal("nothing was found")
		}
		cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	b.ReportMetric(1000*cpu/float64(b.N), "cpu-ms/op")
}

// race runs sessgit and git on the same store.
func (f *fixture) race(b *testing.B, binary string, sessgit, git []string) {
	b.Run("sessgit", func(b *testing.B) {
		measure(b, func() *exec.Cmd { return f.home.Command(f.dir, binary, append(sessgit, "--store", f.store.Dir())...) })
	})
	b.Run("git", func(b *testing.B) {
		measure(b, func() *exec.Cmd { return f.home.Command(f.store.Dir(), "git", git...) })
	})
}

// BenchmarkBlame blames a file of 1,000 lines after 1,000 turns, of which all or a tenth changed it.
func BenchmarkBlame(b *testing.B) {
	binary := testutil.Binary(b)
	for _, every := range []int{1, 10} {
		b.Run(fmt.Sprint("every", every), func(b *testing.B) {
			f, rng := setup(b), rand.New(rand.NewPCG(1, 1))
			w, lines := f.bulk("s"), make([]string, 1000)
			for i := range lines {
				lines[i] = code(rng)
			}
			for turn := range 1000 {
				for at, n := rng.IntN(len(lines)-3), 0; n < 3 && turn%every == 0; n++ {
					lines[at+n] = code(rng)
				}
				w.turn(files{"main.go": strings.Join(lines, ""), "other.go": code(rng)}, reply("Done."))
			}
			f.publish(w)
			f.race(b, binary, []string{"blame", "s", "main.go"}, []string{"blame", "session/s", "--", "workspace/main.go"})
		})
	}
}

// BenchmarkSearch looks for a rare word in 500 MB of journals: 20 sessions of 100 turns.
// The first search of a store finds no summaries.
func BenchmarkSearch(b *testing.B) {
	binary := testutil.Binary(b)
	f, rng := setup(b), rand.New(rand.NewPCG(1, 1))
	grep := []string{"grep", "-F", "segfault"}
	for i := range 20 {
		w := f.bulk(fmt.Sprint("s", i))
		for turn := range 100 {
			var entries []journal.Entry
			for range 50 {
				var text strings.Builder
				for text.Len() < 4500 {
					text.WriteString(code(rng))
				}
				entries = append(entries, output(text.String()))
			}
			if turn%20 == 0 {
				entries = append(entries, reply("It ends in a segfault."))
			}
			w.turn(nil, entries...)
		}
		f.publish(w)
		grep = append(grep, fmt.Sprint("session/s", i))
	}
	b.Run("first", func(b *testing.B) {
		measure(b, func() *exec.Cmd {
			check(os.RemoveAll(layout.Store(f.store.Dir()).Cache()))
			return f.home.Command(f.dir, binary, "--store", f.store.Dir(), "search", "segfault")
		})
	})
	f.race(b, binary, []string{"search", "segfault"}, append(grep, "--", "journal"))
}
