package codex

import (
	"iter"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// usage takes the cached tokens out of the input, in which Codex includes them.
func usage(v gjson.Result) journal.Usage {
	u := agent.Fields(v)
	cached, written := u.Count("cached_input_tokens"), u.Count("cache_write_input_tokens")
	return journal.Usage{
		Input: max(u.Count("input_tokens")-cached-written, 0), CacheRead: cached, CacheWrite: written,
		Output: u.Count("output_tokens"), Reasoning: u.Count("reasoning_output_tokens"),
	}
}

// growth is what a running total adds to the last one. Early versions have no
// other count, repeat it freely, and start it again when a session is resumed.
func growth(d *agent.Decoder, total journal.Usage) *journal.Usage {
	if total.IsZero() {
		return nil
	}
	if len(d.Counts) > 0 && total.Input+total.CacheRead < d.Counts[0].Usage.Input+d.Counts[0].Usage.CacheRead {
		d.Counts = nil
	}
	return d.Delta("total", total)
}

// copiedUntil is the offset up to which an early version's fork repeats its
// source. Nothing marks the copies, so they are known by the running totals that
// both files share, or without the source by being older than the fork.
func copiedUntil(fork *agent.Transcript) (offset int64) {
	copied := func(c runningTotal) bool {
		return !c.record.Time("timestamp").IsZero() && c.record.Time("timestamp").Before(fork.Started)
	}
	path := fileOf(neighbours(fork.Path), fork.ForkedFrom, []string{filepath.Clean(fork.Path)})
	if source, _, err := openRollout(path, agent.OpenFile); err == nil {
		defer source.Close()
		next, stop := iter.Pull(runningTotals(source))
		defer stop()
		copied = func(c runningTotal) bool {
			original, ok := next()
			return ok && original.usage == c.usage
		}
	}
	for total := range runningTotals(fork) {
		if !copied(total) {
			break
		}
		offset = total.end
	}
	return offset
}

type runningTotal struct {
	usage  journal.Usage
	record agent.Object
	end    int64
}

// runningTotals yields each total that differs from the one before.
func runningTotals(t *agent.Transcript) iter.Seq[runningTotal] {
	return func(yield func(runningTotal) bool) {
		var last journal.Usage
		for record := range agent.Lines(t.Section(0, t.Size), agent.Position{}) {
			total := usage(gjson.Get(record.JSON, "payload.info.total_token_usage"))
			if total.IsZero() || total == last {
				continue
			}
			last = total
			if !yield(runningTotal{total, agent.Fields(gjson.Parse(record.JSON)), record.End.Offset}) {
				return
			}
		}
	}
}
