package term

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// errUnknownTime is the failure with no better explanation than examples.
var errUnknownTime = errors.New("is not a time: write an age such as 2h or 3 days, a date such as 2026-12-01, or yesterday")

// ParseSince reads a moment as people type it: an age (90m, 1h30m, 2 weeks
// ago), a day (yesterday, monday), a date (2026-12-01, 1 Dec 2026), a day or
// date with a time, or RFC 3339. A day means its start, in the zone of now.
// What can be read in two ways is refused with the reason.
//
// For a flag that takes an age, the result is the moment that long before now.
func ParseSince(text string, now time.Time) (time.Time, error) {
	trimmed := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	t, err := parseAge(trimmed, now)
	if errors.Is(err, errUnknownTime) {
		t, err = parseMoment(strings.ToLower(trimmed), now)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q %w", text, err)
	}
	return t, nil
}

func parseAge(text string, now time.Time) (time.Time, error) {
	if strings.EqualFold(text, "now") {
		return now, nil
	}
	words := ageWords(text)
	if len(words) == 0 || len(words)%2 != 0 {
		return time.Time{}, errUnknownTime
	}
	for ; len(words) > 0; words = words[2:] {
		count, ok := ageCount(words[0])
		if !ok {
			return time.Time{}, errUnknownTime
		}
		var err error
		if now, err = goBack(now, count, words[1]); err != nil {
			return time.Time{}, err
		}
	}
	return now, nil
}

// ageWords splits "1h30m", "1 day, 2 hours ago" or "2.weeks.ago" into counts
// and units.
func ageWords(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range strings.TrimPrefix(text, "-") {
		if unicode.IsLetter(r) != unicode.IsLetter(previous) {
			spaced.WriteByte(' ')
		}
		if r != '.' || !unicode.IsLetter(previous) {
			spaced.WriteRune(r)
		}
		previous = r
	}
	var words []string
	for word := range strings.FieldsSeq(spaced.String()) {
		if lower := strings.ToLower(word); lower != "ago" && lower != "and" && lower != "," {
			words = append(words, word)
		}
	}
	return words
}

func ageCount(word string) (float64, bool) {
	switch strings.ToLower(word) {
	case "a", "an", "one", "last":
		return 1, true
	}
	count, err := strconv.ParseFloat(word, 64)
	return count, err == nil && strings.Trim(word, "0123456789.") == ""
}

const (
	day = 24 * time.Hour
	// maxAge keeps an age within what a Duration holds.
	maxAge = 200 * 365 * day
)

func goBack(from time.Time, count float64, unit string) (time.Time, error) {
	if unit == "M" {
		return time.Time{}, errors.New("could be minutes or months: write min or mo")
	}
	length, months := unitLength(strings.ToLower(unit))
	switch {
	case length == 0:
		return time.Time{}, errUnknownTime
	case count*float64(length) > float64(maxAge):
		return time.Time{}, errors.New("is over 200 years: write a shorter age")
	case months > 0 && count == math.Trunc(count):
		return monthsBefore(from, int(count)*months), nil
	default:
		return from.Add(-time.Duration(count * float64(length))), nil
	}
}

// unitLength returns 0 for an unknown unit. Whole months go by the calendar.
func unitLength(unit string) (length time.Duration, months int) {
	switch unit {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, 0
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, 0
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, 0
	case "d", "day", "days":
		return day, 0
	case "w", "wk", "wks", "week", "weeks":
		return 7 * day, 0
	case "mo", "mos", "month", "months":
		return 30 * day, 1
	case "y", "yr", "yrs", "year", "years":
		return 365 * day, 12
	default:
		return 0, 0
	}
}

// monthsBefore differs from AddDate in that a month before 31 March is the
// end of February, not the start of March.
func monthsBefore(from time.Time, months int) time.Time {
	t := from.AddDate(0, -months, 0)
	if t.Day() != from.Day() {
		return t.AddDate(0, 0, -t.Day())
	}
	return t
}
