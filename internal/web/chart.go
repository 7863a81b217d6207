package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/internal/workspace"
)

const (
	barHeight    = 26 // of each of the chart's two bands, in the units of its drawing
	minChartBars = 12 // so that a few turns do not make a few slabs
	countsKept   = 100_000
)

// chart is tokens and lines changed, turn by turn.
type chart struct {
	Bars      []bar
	Width     int
	MaxTokens int64
	MaxLines  int
}

func (chart) template() string { return "chart" }

// bar is one turn. Its heights are out of barHeight.
type bar struct {
	Link, Title            string
	Tokens, Added, Deleted float64
}

func (s *site) drawChart(ctx context.Context, id string, moments []moment) (c chart, err error) {
	for _, m := range moments {
		if !m.IsTurn {
			continue
		}
		lines, err := s.countLines(ctx, m.Change(s.snapshots))
		if err != nil {
			return c, err
		}
		used := history.Tokens(m.Facts.Usage)
		c.MaxTokens, c.MaxLines = max(c.MaxTokens, used), max(c.MaxLines, lines.Added+lines.Deleted)
		c.Bars = append(c.Bars, bar{
			Link:   s.Turn(id, m.Turn()),
			Title:  fmt.Sprintf("Turn %d: %s tokens, +%d −%d lines", m.Turn(), term.Compact(used), lines.Added, lines.Deleted),
			Tokens: float64(used), Added: float64(lines.Added), Deleted: float64(lines.Deleted),
		})
	}
	for i := range c.Bars {
		b := &c.Bars[i]
		b.Tokens, b.Added, b.Deleted = scaled(b.Tokens, float64(c.MaxTokens)), scaled(b.Added, float64(c.MaxLines)), scaled(b.Deleted, float64(c.MaxLines))
	}
	c.Width = max(len(c.Bars), minChartBars)
	return c, nil
}

// scaled rounds up, so that a small amount still shows.
func scaled(value, top float64) float64 {
	if value <= 0 {
		return 0
	}
	return math.Ceil(barHeight * value / top)
}

// countLines remembers its answers, as the chart is drawn again whenever a live turn moves.
func (s *site) countLines(ctx context.Context, c history.Change) (history.Lines, error) {
	key := [2]workspace.Files{c.From, c.To}
	s.mu.Lock()
	count, known := s.counts[key]
	s.mu.Unlock()
	if known {
		return count, nil
	}
	count, err := c.Lines(ctx)
	if err != nil {
		return count, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.counts) >= countsKept {
		clear(s.counts)
	}
	s.counts[key] = count
	return count, nil
}

// chartPart comes apart from its page, because it reads every change of many turns.
func (v *viewer) chartPart(r *http.Request) (view, error) {
	b, err := v.current(r.Context(), r.FormValue("id"))
	last, lastErr := numberIn(r, "last")
	if err = cmp.Or(err, lastErr); err != nil {
		return nil, err
	}
	moments, err := v.moments(r.Context(), b, history.EndingAt(last, timelineTurns))
	if err != nil {
		return nil, err
	}
	return v.drawChart(r.Context(), b.State.ID, moments)
}
