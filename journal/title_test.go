package journal_test

import (
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
)

func TestTitle(t *testing.T) {
	hundred := strings.Repeat("é", 100)
	for prompt, want := range map[string]string{
		"  Fix \t the\u00a0build \nand more": "Fix the build",
		"one\rtwo":                           "one",
		" \t\nsecond line":                   "",
		"":                                   "",
		hundred + "   ":                      hundred,
		hundred + "x":                        strings.Repeat("é", 99) + "…",
		hundred + " x":                       strings.Repeat("é", 99) + "…",
		"a" + strings.Repeat(" ", 200) + "b": "a b",
	} {
		equal(t, journal.Title(prompt), want)
	}
}

func TestPlaceholderTitlesMatchExactly(t *testing.T) {
	for _, title := range []string{"", "New Chat", "New Session", "delegated task", "Generate a title"} {
		equal(t, journal.IsPlaceholderTitle(title), true)
		equal(t, journal.IsPlaceholderTitle(title+" "), false)
	}
	equal(t, journal.IsPlaceholderTitle("new chat"), false)
}
