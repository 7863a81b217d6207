package term

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// parseMoment reads a day, a time of day, or both, from text in lower case.
func parseMoment(text string, now time.Time) (time.Time, error) {
	if seconds, err := strconv.ParseUint(strings.TrimPrefix(text, "@"), 10, 35); err == nil {
		switch {
		case text[0] == '@' || len(text) == len("1700000000"):
			return time.Unix(int64(seconds), 0).In(now.Location()), nil
		case len(text) != len("20060102"):
			return time.Time{}, fmt.Errorf("has no unit: write %[1]sh for hours or %[1]sd for days, or a whole date", text)
		}
	}
	dayText, clockText := splitClock(text)
	if dayText == "" && clockText == "" {
		return time.Time{}, errUnknownTime
	}
	date, err := parseDay(dayText, now)
	if err != nil {
		return time.Time{}, err
	}
	clock, err := parseClock(clockText, now.Location())
	if err != nil {
		return time.Time{}, err
	}
	return time.Date(date.Year(), date.Month(), date.Day(),
		clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), clock.Location()), nil
}

// splitClock takes the time of day, with its zone, out of text. It may stand
// before the year, as git and date print it.
func splitClock(text string) (dayText, clockText string) {
	clock := regexp.MustCompile(`(?:^|\s+at\s+|\s|_|t)(\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]m)?|\s*[ap]m))(\s+\d{4}\b)?(.*)$`)
	text = strings.Join(strings.Fields(text), " ")
	at := clock.FindStringSubmatchIndex(text)
	if at == nil {
		return text, ""
	}
	dayText = text[:at[0]]
	if at[4] >= 0 {
		dayText += text[at[4]:at[5]]
	}
	zone := text[at[6]:]
	if name, year, ok := strings.Cut(strings.TrimSpace(zone), " "); ok && len(year) == 4 && isDigits(year) {
		zone, dayText = name, dayText+" "+year
	}
	return dayText, strings.ReplaceAll(text[at[2]:at[3]]+zone, " ", "")
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// parseClock returns a time whose date has no meaning.
func parseClock(text string, local *time.Location) (time.Time, error) {
	if text == "" {
		return time.Date(2000, 1, 1, 0, 0, 0, 0, local), nil
	}
	text = strings.NewReplacer("utc+", "+", "utc-", "-", "gmt+", "+", "gmt-", "-", "utc", "Z", "gmt", "Z", "z", "Z").Replace(text)
	for _, clock := range []string{"15:04:05", "15:04", "3:04:05pm", "3:04pm", "3pm"} {
		if t, err := time.Parse(clock, text); err == nil {
			return time.Date(2000, 1, 1, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), local), nil
		}
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			// In UTC, Parse never takes the offset for that of the local zone.
			if t, err := time.ParseInLocation(clock+zone, text, time.UTC); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, errors.New("has an unknown time of day or zone: write 15:04, with Z or an offset such as +02:00 if it is not local")
}

// parseDay returns a time of which only the date has meaning.
func parseDay(text string, now time.Time) (time.Time, error) {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,./-", r) })
	switch name := strings.Join(words, " "); name {
	case "", "today":
		if name == "" && text != "" {
			return time.Time{}, errUnknownTime
		}
		return now, nil
	case "yesterday":
		return now.AddDate(0, 0, -1), nil
	}
	if last := words[0] == "last"; last && len(words) == 2 || len(words) == 1 {
		if weekday, ok := parseWeekday(words[len(words)-1]); ok {
			back := int(now.Weekday()-weekday+7) % 7
			if back == 0 && last {
				back = 7
			}
			return now.AddDate(0, 0, -back), nil
		}
	}
	if _, ok := parseWeekday(words[0]); ok {
		words = words[1:]
	}
	return parseDate(words, now)
}

func parseWeekday(word string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(weekday.String()), word) {
			return weekday, true
		}
	}
	return 0, false
}

func parseDate(words []string, now time.Time) (time.Time, error) {
	for i, word := range words {
		if number := strings.TrimRight(word, "stndrh"); isDigits(number) && len(word) == len(number)+len("th") {
			words[i] = number
		} else if word == "sept" {
			words[i] = "sep"
		}
	}
	text := strings.Join(words, " ")
	if t, ok := firstLayout(text, "2006 1 2", "20060102", "2006 1", "2006 Jan 2", "2 Jan 2006", "Jan 2 2006", "Jan 2006"); ok {
		return t, nil
	}
	if t, ok := firstLayout(text, "2 Jan", "Jan 2", "Jan"); ok {
		return latest(t.Month(), t.Day(), now), nil
	}
	if !isDigits(strings.Join(words, "")) {
		return time.Time{}, errUnknownTime
	}
	return parseYearLast(words)
}

// firstLayout tries each layout, with the month's name short and in full.
func firstLayout(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		for _, layout := range []string{layout, strings.Replace(layout, "Jan", "January", 1)} {
			if t, err := time.Parse(layout, text); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// latest returns the last such date that is not after now.
func latest(month time.Month, dayOfMonth int, now time.Time) time.Time {
	for year := now.Year(); ; year-- {
		t := time.Date(year, month, dayOfMonth, 0, 0, 0, 0, now.Location())
		if t.Month() == month && !t.After(now) {
			return t
		}
	}
}

// parseYearLast reads numbers whose order differs between countries, if only
// one order gives a date.
func parseYearLast(numbers []string) (time.Time, error) {
	text := strings.Join(numbers, " ")
	dayFirst, okDay := firstLayout(text, "2 1 2006")
	monthFirst, okMonth := firstLayout(text, "1 2 2006")
	switch {
	case okDay && okMonth && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("could be day/month or month/day: write %s or %s",
			dayFirst.Format(time.DateOnly), monthFirst.Format(time.DateOnly))
	case okDay:
		return dayFirst, nil
	case okMonth:
		return monthFirst, nil
	case len(numbers) == 3 && len(numbers[0]) <= 2 && len(numbers[2]) <= 2:
		return time.Time{}, errors.New("does not show which number is the year: write it as in 2026-12-01")
	case len(numbers) == 3 || len(text) == len("20060102"):
		return time.Time{}, errors.New("is not a day of the calendar: write year, month and day, as in 2026-12-01")
	default:
		return time.Time{}, errUnknownTime
	}
}
