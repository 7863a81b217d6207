package recorder

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/session"
)

// sourceLike is text that compresses about as well as the code that tools print.
func sourceLike(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "\tif value%d, err := read(%q); err != nil {\n\t\treturn %d\n\t}\n", random.IntN(500), fmt.Sprintf("%x", random.Uint32()), random.IntN(90))
	}
	return b.String()
}

// longSession writes turns of ten tool calls, whose results take 4 KiB each. Claude
// Code writes each twice: for the model, and for its own display.
func longSession(c *claude, turns int) {
	random := rand.New(rand.NewPCG(1, 2))
	c.deaf = true
	for n := range turns {
		c.prompt(fmt.Sprint("q", n))
		for range 10 {
			id, output := c.call(), sourceLike(random, 4<<10)
			c.extra = map[string]any{"toolUseResult": map[string]string{"stdout": output}}
			c.user([]any{map[string]any{"type": "tool_result", "tool_use_id": id, "content": output}})
			c.extra = nil
		}
		c.reply(sourceLike(random, 500))
	}
	c.deaf = false
}

// repeatSample writes a real session over and over, under new ids.
func repeatSample(c *claude, size int) {
	sample := string(must(os.ReadFile(filepath.Join(samplesDir, "claude-code", "transcript.jsonl"))))
	sample = strings.Replace(sample, `"parentUuid":null,`, "", 1)
	ids := regexp.MustCompile(`("[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{6})[0-9a-f]{6}"`)
	for n := range size / len(sample) {
		c.raw(ids.ReplaceAllString(sample, fmt.Sprintf(`${1}%06x"`, n)))
	}
}

func BenchmarkImport(b *testing.B) {
	for name, write := range map[string]func(*claude){
		"tool-output": func(c *claude) { longSession(c, 1000) },
		"tiny-turns":  func(c *claude) { repeatSample(c, 50<<20) },
	} {
		b.Run(name, func(b *testing.B) {
			c := newWorld(b).claude()
			write(c)
			b.SetBytes(must(os.Stat(c.path)).Size())
			b.ReportAllocs()
			for b.Loop() {
				s := c.imported(c.path)
				b.StopTimer()
				b.ReportMetric(float64(must(s.Info(c.ctx)).Turns), "turns")
				ok(b, c.Store.Delete(c.ctx, s.ID(), session.DeleteOptions{}))
				b.StartTimer()
			}
		})
	}
}

// BenchmarkTurn is the three hooks of a turn that writes one file, early and late in a session.
func BenchmarkTurn(b *testing.B) {
	for _, turns := range []int{10, 1000} {
		b.Run(fmt.Sprint("after", turns), func(b *testing.B) {
			c := newWorld(b).claude()
			longSession(c, turns)
			c.turn(0)
			for b.Loop() {
				c.turn(1, "a")
			}
		})
	}
}
