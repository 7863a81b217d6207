package history

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Reading on after a gap means finding and opening a segment, so gaps are few and long.
const (
	minGap  = 64 // entries
	maxGaps = 16
)

// outline is a cache of where in a journal its context lies. It holds no message. The
// path above an entry never changes, so an outline that is out of date is still true.
type outline struct {
	Gaps []gap `json:"gaps"` // in order
	// Start is the context's first entry, as the compaction with this id left it.
	Start      entryMark `json:"start"`
	Compaction string    `json:"compaction"`
	// Settings are the last changes of model and of tools on the path above Start.
	Settings []journal.Entry `json:"settings"`
}

// gap is a stretch of sequences that holds nothing of the context.
type gap struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// entryMark tells an entry from one with the same id in another copy of the session.
type entryMark struct {
	ID       string `json:"id"`
	ParentID string `json:"parent_id"`
	Sequence int64  `json:"sequence"`
	At       string `json:"at"`
}

func markOf(e journal.Entry) entryMark {
	return entryMark{e.ID, e.ParentID, e.Sequence, e.At.UTC().Format(time.RFC3339Nano)}
}

func outlineOf(state snapshot.State, path []journal.Entry) outline {
	start, compaction, _ := contextStart(path)
	o := outline{Gaps: gapsAround(path[start:], state.Sequence), Start: markOf(path[start]), Compaction: compaction}
	for _, setting := range []journal.Type{journal.TypeModelChange, journal.TypeActiveToolsChange} {
		for _, e := range slices.Backward(path[:start]) {
			if e.Type == setting {
				o.Settings = append(o.Settings, journal.Entry{Type: setting, ModelName: e.ModelName, ActiveToolNames: e.ActiveToolNames})
				break
			}
		}
	}
	return o
}

// gapsAround returns the longest stretches up to the sequence end that hold none of kept.
func gapsAround(kept []journal.Entry, end int64) (gaps []gap) {
	next := int64(1)
	note := func(sequence int64) {
		if sequence-next >= minGap {
			gaps = append(gaps, gap{next, sequence - 1})
		}
		next = sequence + 1
	}
	for i := range kept {
		note(kept[i].Sequence)
	}
	note(end + 1)
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(b.Last-b.First, a.Last-a.First) })
	gaps = gaps[:min(len(gaps), maxGaps)]
	slices.SortFunc(gaps, func(a, b gap) int { return cmp.Compare(a.First, b.First) })
	return gaps
}

// continues reports whether the outline says all that matters of what lies above a path.
func (o outline) continues(path []journal.Entry) bool {
	_, compaction, sure := contextStart(path)
	return markOf(path[0]) == o.Start && (sure || compaction != "" && compaction == o.Compaction)
}

func outlineFile(s *snapshot.Store, state snapshot.State) string {
	return filepath.Join(layout.Store(s.Repo().Dir()).SessionCache(state.ID), "context-"+state.Birth)
}

// loadOutline returns the zero outline, which passes over nothing, if none can be read.
func loadOutline(s *snapshot.Store, state snapshot.State) outline {
	var o outline
	data, err := os.ReadFile(outlineFile(s, state))
	if err != nil || json.Unmarshal(data, &o) != nil {
		return outline{}
	}
	return o
}

// saveOver writes only what would spare the next call something: after a compaction
// or a move of the leaf, and never for a short session.
func (o outline) saveOver(s *snapshot.Store, state snapshot.State, old outline) {
	if slices.Equal(o.Gaps, old.Gaps) && (len(o.Gaps) == 0 || o.Start == old.Start && o.Compaction == old.Compaction) {
		return
	}
	file := outlineFile(s, state)
	data, err := json.Marshal(o)
	if err == nil && disk.EnsureDir(filepath.Dir(file)) == nil {
		_ = disk.WriteFile(file, data, 0o600) // A store may be read-only. The next call then reads more.
	}
}
