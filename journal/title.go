package journal

import (
	"strings"
	"unicode"
)

const maxTitleRunes = 100

// Title derives a session's title from a prompt: its first line, with runs of
// white space collapsed and the ends trimmed. A title of over 100 runes is cut
// to 99 and an ellipsis. A blank first line gives an empty title.
func Title(prompt string) string {
	if end := strings.IndexAny(prompt, "\r\n"); end >= 0 {
		prompt = prompt[:end]
	}
	var title []rune
	for word := range strings.FieldsFuncSeq(prompt, unicode.IsSpace) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		for _, r := range word {
			if title = append(title, r); len(title) > maxTitleRunes {
				return string(title[:maxTitleRunes-1]) + "…"
			}
		}
	}
	return string(title)
}

// IsPlaceholderTitle reports whether title only stands in for a real one, so
// that a derived or generated title may replace it. The match is exact.
func IsPlaceholderTitle(title string) bool {
	switch title {
	case "", "New Chat", "New Session", "delegated task", "Generate a title":
		return true
	default:
		return false
	}
}
