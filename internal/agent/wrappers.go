package agent

import (
	"strings"

	"github.com/sessgit/sessgit/journal"
)

// Inside is the trimmed content of the element with the given tag, or empty.
// Agents do not escape what they wrap, so it runs to the last closing tag.
func Inside(text, tag string) string {
	_, content, _ := strings.Cut(text, "<"+tag+">")
	if end := strings.LastIndex(content, "</"+tag+">"); end >= 0 {
		content = content[:end]
	}
	return strings.TrimSpace(content)
}

// AfterElements is the rest of a text that opens with elements of the given tags.
func AfterElements(text string, tags ...string) string {
	for _, tag := range tags {
		if !HasAnyPrefix(text, "<"+tag+">") {
			continue
		}
		if _, rest, closed := strings.Cut(text, "</"+tag+">"); closed {
			return AfterElements(rest, tags...)
		}
	}
	return text
}

// WithWords leaves a prompt only the user's own words, which end its text. What
// comes before them becomes a part, so that a model still gets it.
func WithWords(m journal.Message, words string) journal.Message {
	wrapper := strings.TrimSpace(strings.TrimSuffix(m.Text, words))
	if words = strings.TrimSpace(words); wrapper != "" && words != "" {
		m.Text, m.Parts = words, append(m.Parts, journal.Part{Type: "text", Text: wrapper})
	}
	return m
}
