package snapshot

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// Bounds on the text that a commit message quotes.
const (
	maxQuotedBytes = 2000
	maxQuotedLines = 30
)

// commitOf dresses a snapshot for people and git. sessgit never reads this back.
func commitOf(snap Snapshot) repo.Commit {
	c := repo.Commit{
		Tree:      snap.Tree,
		Author:    signature(authorOf(snap), snap),
		Committer: signature("sessgit", snap),
		Message:   subjectOf(snap) + "\n\n" + bodyOf(snap) + trailersOf(snap),
	}
	if !snap.Parent.IsZero() {
		c.Parents = []repo.ID{snap.Parent}
	}
	return c
}

func signature(name string, snap Snapshot) repo.Signature {
	return repo.Signature{Name: name, Email: layout.Encode(strings.ToLower(name)) + "@sessgit.invalid", When: snap.At}
}

func authorOf(snap Snapshot) string {
	switch {
	case snap.InTurn():
		return cmp.Or(journal.Title(plainLine(snap.Session.Harness)), "agent")
	case snap.Kind == Edit || snap.Kind == Manual || snap.Kind == Safety:
		return "user"
	}
	return "sessgit"
}

// Summary is one line about the snapshot: its turn's prompt, or else what it is.
// It holds no control characters.
func (s Snapshot) Summary() string {
	text := s.Description
	if s.Kind == Delta {
		text = cmp.Or(strings.TrimSpace(s.Session.Turn.Prompt), text)
	}
	if line := journal.Title(strings.TrimSpace(plain(text))); line != "" {
		return line
	}
	switch s.Kind {
	case Delta:
		return fmt.Sprintf("Turn %d", s.Turn())
	case Step:
		return fmt.Sprintf("Step %d of turn %d", s.Session.Turn.Steps, s.Turn())
	case Supplement:
		return fmt.Sprintf("Late additions to turn %d", s.Turn())
	case Start:
		return "Baseline"
	case Edit:
		return "Changes between turns"
	case Manual:
		return cmp.Or(plainLine(s.Name), "Snapshot")
	case Safety:
		return "Saved before a restore"
	case Meta:
		return "Journal entries"
	case End:
		return "Session stopped"
	}
	return plainLine(string(s.Kind))
}

// subjectOf quotes a subject that git would take for a trailer, a patch divider or
// a scissors line.
func subjectOf(snap Snapshot) string {
	subject := snap.Summary()
	if lower := strings.ToLower(subject); strings.HasPrefix(lower, "sessgit-") || strings.HasPrefix(lower, "---") || strings.HasPrefix(lower, "# ---") {
		return strconv.Quote(subject)
	}
	return subject
}

func bodyOf(snap Snapshot) string {
	turn := snap.Session.Turn
	switch {
	case snap.Kind == Delta:
		return quoted("Prompt", turn.Prompt) + quoted("Reply", turn.Reply) + quoted("Error", turn.Error)
	case snap.Kind == Supplement:
		return quoted("Reply", turn.Reply)
	case strings.TrimSpace(snap.Description) != snap.Summary():
		return quoted("Description", snap.Description)
	}
	return ""
}

// quoted indents text under a label, so that no line of it can pass for a trailer.
func quoted(label, text string) string {
	text, _ = clip(strings.TrimSpace(plain(text)), maxQuotedBytes)
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	if len(lines) > maxQuotedLines {
		lines = append(lines[:maxQuotedLines], "…")
	}
	var b strings.Builder
	b.WriteString(label + ":\n")
	for _, line := range lines {
		b.WriteString(strings.TrimRightFunc("    "+line, unicode.IsSpace) + "\n")
	}
	return b.String() + "\n"
}

func trailersOf(snap Snapshot) string {
	var b strings.Builder
	add := func(name, value string) {
		if value, _ = clip(plainLine(value), 250); value != "" {
			fmt.Fprintf(&b, "Sessgit-%s: %s\n", name, value)
		}
	}
	add("Session", snap.Session.ID)
	add("Snapshot", snap.ID)
	add("Kind", string(snap.Kind))
	add("Name", snap.Name)
	if snap.InTurn() {
		add("Turn", strconv.Itoa(snap.Turn()))
		add("Status", string(snap.Status()))
		add("Model", snap.Session.Turn.Model)
	}
	if u := snap.Session.Turn.Usage; snap.Kind == Delta && !u.IsZero() {
		add("Tokens", fmt.Sprintf("input=%d output=%d cache_read=%d cache_write=%d", u.Input, u.Output, u.CacheRead, u.CacheWrite))
	}
	return b.String()
}

// plain drops what git would hand to a terminal as a command, and keeps line breaks.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func plainLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }
