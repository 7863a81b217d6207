package journal_test

import (
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
)

func TestParseStatus(t *testing.T) {
	for text, want := range map[string]journal.Status{
		"completed": journal.Completed, "FAILED": journal.Failed, " Interrupted\r": journal.Interrupted, "incomplete": journal.Incomplete,
	} {
		got, err := journal.ParseStatus(text)
		equal(t, err, nil)
		equal(t, got, want)
	}
	if _, err := journal.ParseStatus("ok"); err == nil || !strings.Contains(err.Error(), `"ok": use completed`) {
		t.Fatal(err)
	}
}

func TestUsageArithmetic(t *testing.T) {
	u := journal.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Reasoning: 5, Cost: 0.5}
	equal(t, u.Add(u), journal.Usage{Input: 2, Output: 4, CacheRead: 6, CacheWrite: 8, Reasoning: 10, Cost: 1})
	equal(t, u.Sub(u).IsZero(), true)
	equal(t, journal.Usage{Cost: 0.5}.IsZero(), false)
}
