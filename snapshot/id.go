package snapshot

import (
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
)

// maxIDBytes keeps a percent-encoded id within a file name.
const maxIDBytes = 80

// CheckID returns an error matching [journal.ErrInvalid] if id cannot name a session.
func CheckID(id string) error {
	var fault string
	switch {
	case id == "" || id == "." || id == "..":
		fault = "is not a name"
	case len(id) > maxIDBytes:
		fault = "is longer than 80 bytes"
	case strings.ContainsAny(id, "/\\\x00"):
		fault = `holds a slash, a backslash or NUL`
	case !utf8.ValidString(id):
		fault = "is not UTF-8"
	default:
		return nil
	}
	return problem.New(journal.ErrInvalid, "session id %.100q %s: choose another, or leave it out", id, fault)
}

// CheckName returns an error matching [journal.ErrInvalid] for a snapshot name that a
// revision could not spell.
func CheckName(name string) error {
	if len(name) > maxIDBytes || strings.ContainsAny(name, "@:") || name != plainLine(name) || strings.HasPrefix(name, "-") {
		return problem.New(journal.ErrInvalid, "snapshot name %.100q: use at most 80 bytes on one line, with no '@', ':' or leading '-'", name)
	}
	return nil
}

// ShortID abbreviates a UUID to its first eight digits, and leaves other ids whole.
func ShortID(id string) string {
	if len(id) == 36 && uuid.Validate(id) == nil {
		return id[:8]
	}
	return id
}
