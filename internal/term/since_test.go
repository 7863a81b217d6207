package term_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/term"
)

// friday is the present in these tests.
func friday() time.Time { return time.Date(2026, 12, 25, 12, 30, 0, 0, time.FixedZone("", 3600)) }

func TestParseSince(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-12-25 12:30:00": {"now", "0s", " NOW\r\n"},
		"2026-12-25 10:30:00": {"2h", "2H", "2 hours", "2 hrs ago", "120m", "-2h", "2.hours.ago", "\ufeff2h", "2\u00a0hours", "10:30", "10:30am"},
		"2026-12-25 11:00:00": {"1h30m", "1.5h", "1 hour, 30 minutes ago", "an hour and 30 min", "today at 11am", "11 AM"},
		"2026-12-22 12:30:00": {"3d", "3 Days Ago"},
		"2026-12-18 12:30:00": {"last week", "a week ago", "1w"},
		"2026-12-11 12:30:00": {"2 weeks", "2wk"},
		"2026-09-25 12:30:00": {"3mo", "3 months"},
		"2025-12-25 12:30:00": {"1y", "last year"},
		"2026-12-25 00:00:00": {"today", "friday", "25/12/2026", "12/25/2026", "25.12.2026", "Dec 25"},
		"2026-12-24 00:00:00": {"yesterday", "Yesterday", "thu", "last Thursday"},
		"2026-12-24 15:00:00": {"yesterday 3pm", "yesterday at 15:00"},
		"2026-12-18 00:00:00": {"last friday"},
		"2026-12-12 00:00:00": {"12/12/2026"},
		"2025-12-26 00:00:00": {"26 Dec"},
		"2024-02-29 00:00:00": {"Feb 29"},
		"2026-08-01 00:00:00": {"1 August 2026", "August 1st, 2026"},
		"2026-12-01 00:00:00": {
			"2026-12-01", "2026/12/1", "2026.12.01", "20261201", "1 Dec 2026", "01-DEC-2026", "December 1st, 2026",
			"Dec. 1, 2026", "Tuesday, 1 December 2026", "2026-12", "dec 2026", "december",
		},
		"2026-12-01 09:05:00": {
			"2026-12-01 09:05", "2026-12-01T09:05:00", "2026-12-01T08:05:00Z", "2026-12-01t08:05z", "2026-12-01T08:05:00.000Z",
			"2026-12-01T10:05:00+02:00", "2026-12-01 03:05:00 -0500", "2026-12-01 08:05 UTC", "Tue, 01 Dec 2026 08:05:00 GMT",
			"Tue Dec 1 10:05:00 2026 +0200", "Tue Dec  1 08:05:00 UTC 2026", "Dec 1, 2026 9:05 AM", "@1796112300", "1796112300",
		},
	} {
		for _, text := range spellings {
			got, err := term.ParseSince(text, friday())
			if err != nil || got.In(friday().Location()).Format(time.DateTime) != want {
				t.Errorf("%q is %v (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestAMonthBeforeTheEndOfMarchIsInFebruary(t *testing.T) {
	got, err := term.ParseSince("1 month", time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC))
	if err != nil || got.Format(time.DateOnly) != "2026-02-28" {
		t.Fatal(got, err)
	}
}

func TestParseSinceNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2026":           "could be day/month or month/day: write 2026-02-01 or 2026-01-02",
		"1.2.2026 10:00":       "could be day/month",
		"01/02/26":             "which number is the year",
		"3M":                   "minutes or months",
		"30":                   "write 30h for hours or 30d for days",
		"2026-02-30":           "not a day of the calendar",
		"2026-12-01 25:00":     "time of day",
		"2026-12-01 10:00 CST": "zone",
		"99999999999999999y":   "over 200 years",
		"":                     "is not a time",
		"-":                    "is not a time",
		"ago":                  "is not a time",
		"last":                 "is not a time",
		"nan h":                "is not a time",
		"2 fortnights\x1b":     `"2 fortnights\x1b" is not a time`,
	} {
		if got, err := term.ParseSince(text, friday()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, %v; want an error with %q", text, got, err, want)
		}
	}
}
