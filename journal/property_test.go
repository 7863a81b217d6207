package journal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/journal"
)

// generator makes valid values at random.
type generator struct{ *rand.Rand }

func seeded(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, seed))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns nil, an empty list, or a few items.
func some[T any](g generator, item func() T) []T {
	if g.IntN(2) == 0 {
		return nil
	}
	items := make([]T, g.IntN(3))
	for i := range items {
		items[i] = item()
	}
	return items
}

func maybe[T any](g generator, v T) *T { return pick(g, nil, &v) }

func (g generator) text() string {
	return strings.Join(some(g, func() string {
		return pick(g, "word", `"`, `\`, "\n", "\r", "\x00", "<&>", "é", "😀", "\u2028", "\ufffd", "\ufeff", `\u0041`)
	}), "")
}

func (g generator) flag() bool   { return g.IntN(2) == 0 }
func (g generator) count() int64 { return pick(g, 0, 1, g.Int64N(1<<60)) }

func (g generator) raw() json.RawMessage {
	return []byte(pick(g, `null`, `""`, `1.50`, `1e999`, `"\u00e9"`, `{"b":[{}],"a":false}`))
}

func (g generator) extra() map[string]json.RawMessage {
	return pick(g, nil, map[string]json.RawMessage{"x" + g.text(): g.raw(), "y": g.raw()})
}

func (g generator) usage() journal.Usage {
	return journal.Usage{
		Input: g.count(), Output: g.count(), CacheRead: g.count(), CacheWrite: g.count(),
		Reasoning: g.count(), Cost: pick(g, 0, 1e-9, g.Float64()),
	}
}

func (g generator) message() journal.Message {
	m := journal.Message{Text: g.text(), InputID: g.text(), Hidden: g.flag(), Extra: g.extra()}
	switch m.Role = pick(g, journal.User, journal.Assistant, journal.ToolResult, journal.System, "other"); m.Role {
	case journal.User:
		m.Parts = some(g, func() journal.Part {
			return journal.Part{Type: g.text(), MediaType: g.text(), Data: g.text(), URI: g.text(), Text: g.text(), Extra: g.extra()}
		})
	case journal.Assistant:
		m.Model, m.StopReason, m.ThinkingText, m.Usage = g.text(), g.text(), g.text(), maybe(g, g.usage())
		m.TurnDurationMS, m.ThinkingDurationMS, m.RunDurationMS = g.count(), g.count(), g.count()
		m.ToolCalls = some(g, func() journal.ToolCall {
			return journal.ToolCall{ID: pick(g, "1", "2", "3"), Name: g.text(), Arguments: g.text(), Extra: g.extra()}
		})
	case journal.ToolResult:
		m.ToolCallID, m.Name, m.IsError, m.DurationMS = pick(g, "1", "2", "3"), g.text(), g.flag(), g.count()
	default:
	}
	return m
}

// node returns an entry of the tree. Ids are numbers, and a compaction keeps
// from one near its own.
func (g generator) node(id int) journal.Entry {
	e := pick(g,
		journal.Entry{Type: journal.TypeMessage, Message: new(g.message())},
		journal.Entry{Type: journal.TypeMessage, Message: maybe(g, g.message())},
		journal.Entry{Type: journal.TypeModelChange, ModelName: g.text()},
		journal.Entry{Type: journal.TypeActiveToolsChange, ActiveToolNames: some(g, g.text)},
		journal.Entry{Type: journal.TypeBranchSummary, Summary: g.text(), FromID: g.text(), Usage: maybe(g, g.usage())},
		journal.Entry{
			Type: journal.TypeCompaction, Summary: g.text(), FirstKeptEntryID: pick(g, "", fmt.Sprint(g.IntN(id+3))),
			TokensBefore: g.count(), ReadFiles: some(g, g.text), ModifiedFiles: some(g, g.text), Messages: some(g, g.message),
		},
		journal.Entry{Type: journal.TypeCustom, CustomType: g.text(), Data: pick(g, nil, g.raw())},
		journal.Entry{Type: "other"},
	)
	e.ID = fmt.Sprint(id)
	return e
}

func (g generator) entry() journal.Entry {
	status := pick(g, journal.Completed, journal.Failed, journal.Interrupted, journal.Incomplete)
	meta := &journal.Meta{
		Title: maybe(g, g.text()), SummaryMessageID: maybe(g, g.text()), ProtocolState: maybe(g, g.text()),
		Cwd: maybe(g, g.text()), Harness: maybe(g, g.text()), CacheID: maybe(g, g.text()), Stopped: maybe(g, g.flag()),
	}
	e := pick(g,
		journal.Entry{Type: journal.TypeLeaf, LeafID: g.text()},
		journal.Entry{Type: journal.TypeUsage, Usage: new(g.usage())},
		journal.Entry{Type: journal.TypeMeta, Meta: meta},
		journal.Entry{Type: journal.TypeTurnStart, Turn: g.IntN(9), Prompt: g.text(), Detached: g.flag()},
		journal.Entry{Type: journal.TypeTurnEnd, Turn: g.IntN(9), Status: status, Error: g.text()},
		journal.Entry{Type: journal.TypeRunStart, RunID: "r", Name: g.text()},
		journal.Entry{Type: journal.TypeRunEnd, RunID: "r", Status: status},
		journal.Entry{Type: journal.TypeToolStart, ToolCallID: "t", Name: g.text(), ReadOnly: g.flag()},
		journal.Entry{Type: journal.TypeToolEnd, ToolCallID: "t", Status: status, OutcomeUncertain: g.flag()},
	)
	if g.IntN(3) > 0 {
		e = g.node(0)
		if e.Follow = g.flag(); !e.Follow {
			e.ParentID = g.text()
		}
	}
	e.ID, e.Sequence, e.Extra = g.text(), g.count(), g.extra()
	e.At = pick(g, time.Time{}, time.Unix(0, g.Int64()).UTC())
	return e
}

func TestEntriesSurviveJSONL(t *testing.T) {
	g := seeded(1)
	for range 1000 {
		entries := []journal.Entry{g.entry(), g.entry(), g.entry()}
		text := format(t, entries...)
		for line := range strings.Lines(text) {
			equal(t, json.Valid([]byte(line)), true)
		}
		equal(t, parse(t, text), entries)
	}
}

// scribble overwrites all that v points to.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		scribble(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				scribble(field)
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			scribble(item)
		}
		v.Clear()
	default:
		if v.CanSet() {
			v.SetZero()
		}
	}
}

func TestACloneSharesNothing(t *testing.T) {
	g := seeded(2)
	for range 1000 {
		e := g.entry()
		before, clone := format(t, e), e.Clone()
		equal(t, clone, e)
		scribble(reflect.ValueOf(&clone))
		equal(t, format(t, e), before)
	}
}

// naiveContext states the rules by recursion: a path's context is that of the
// path without its last entry, changed by that entry.
func naiveContext(path []journal.Entry) journal.Context {
	if len(path) == 0 {
		return journal.Context{Messages: []journal.Message{}, ActiveTools: []string{}}
	}
	above, last := path[:len(path)-1], path[len(path)-1]
	c := naiveContext(above)
	switch {
	case last.Type == journal.TypeModelChange:
		c.Model = last.ModelName
	case last.Type == journal.TypeActiveToolsChange:
		c.ActiveTools = append([]string{}, last.ActiveToolNames...)
	case last.Type == journal.TypeBranchSummary:
		c.Messages = append(c.Messages, journal.Message{Role: journal.BranchSummary, Text: last.Summary, FromID: last.FromID})
	case last.Message != nil:
		c.Messages = append(c.Messages, *last.Message)
	case last.Messages != nil:
		c.Messages = slices.Clone(last.Messages)
	case last.Type == journal.TypeCompaction:
		c.Messages = []journal.Message{{Role: journal.CompactionSummary, Text: last.Summary, TokensBefore: last.TokensBefore}}
		keeping := false
		for _, e := range above {
			if keeping = keeping || e.ID == last.FirstKeptEntryID; keeping && e.Type != journal.TypeCompaction {
				c.Messages = append(c.Messages, naiveContext([]journal.Entry{e}).Messages...)
			}
		}
	}
	return c
}

func TestBuildContextAgreesWithANaiveModel(t *testing.T) {
	g := seeded(3)
	for range 1000 {
		m := journal.NewMemory()
		for id := range g.IntN(20) {
			e := g.node(id)
			if id > 0 {
				e.ParentID = fmt.Sprint(pick(g, id-1, id-1, id-1, g.IntN(id)))
			}
			equal(t, m.Append(t.Context(), e), nil)
		}
		path := current(t, m)
		equal(t, journal.BuildContext(path), naiveContext(path))
		fromFile, err := journal.Path(parse(t, exported(t, m)), "")
		equal(t, err, nil)
		equal(t, fromFile, path)
	}
}

func TestPairedAnswersEveryCallAtOnceAndLosesNothing(t *testing.T) {
	g := seeded(4)
	for range 1000 {
		var c journal.Context
		for i := range g.IntN(12) {
			c.Messages = append(c.Messages, g.message())
			c.Messages[i].Text = fmt.Sprintf("<%d>", i)
		}
		paired := c.Paired()
		var open []journal.ToolCall
		for _, m := range append(slices.Clone(paired.Messages), journal.Message{}) {
			if at := slices.IndexFunc(open, func(c journal.ToolCall) bool { return c.ID == m.ToolCallID }); at >= 0 {
				open = slices.Delete(open, at, at+1)
			} else if len(open) > 0 || m.Role == journal.ToolResult {
				t.Fatalf("not paired: %s", outline(paired.Messages))
			}
			open = append(open, m.ToolCalls...)
		}
		for _, m := range c.Messages {
			equal(t, strings.Count(texts(paired.Messages), m.Text), 1)
		}
		equal(t, paired.Paired(), paired)
	}
}

func FuzzRead(f *testing.F) {
	g := seeded(5)
	for range 20 {
		f.Add(format(f, g.entry()))
	}
	f.Add(sample + "\r\n\ufeff" + sample[:99])
	f.Add(`{"message":{"usage":{"total_tokens":1e2},"text":"\ud800","role":"user"},"at":"2026-01-01T00:00:00+01:00","type":"message"}`)
	f.Fuzz(func(t *testing.T, input string) {
		entries, err := readAll(strings.NewReader(input))
		if torn, ok := errors.AsType[*journal.TornError](err); ok {
			equal(t, string(torn.Data), input[torn.Offset:])
			equal(t, json.Valid(torn.Data), false)
			equal(t, len(parse(t, input[:torn.Offset])), len(entries))
		} else if err != nil {
			equal(t, errors.Is(err, journal.ErrInvalid), true)
			equal(t, strings.ContainsAny(err.Error(), "\n\r\x1b"), false)
		}
		written := format(t, entries...)
		equal(t, format(t, parse(t, written)...), written)
		if path, err := journal.Path(entries, ""); err == nil {
			journal.BuildContext(path).Agent("", "")
		}
	})
}
