package term_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/sessgit/sessgit/internal/term"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本 👩‍💻 \ufffd":       "plain é 日本 👩‍💻 \ufffd",
		"a\tb\nc\r\nd":                "a\tb\nc\nd",
		"\x1b]0;title\a":              `\x1b]0;title\x07`,
		"ok\rover\b\x00\x7f":          `ok\x0dover\x08\x00\x7f`,
		"\u009b2J \x9b2J \xe2\x80":    `\u009b2J \x9b2J \xe2\x80`,
		"a\u202eb\u2066c\u200f\u2028": `a\u202eb\u2066c\u200f\u2028`,
	} {
		if got := term.Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"\none\r\n\ttwo  three\n", 0, "one two  three"},
		{"abcde", 5, "abcde"},
		{"abcdef", 5, "abcd…"},
		{"abc", 1, "…"},
		{"日本語です", 6, "日本…"},
		{"e\u0301e\u0301e\u0301", 2, "e\u0301…"},
		{"👩‍💻👩‍💻", 3, "👩‍💻…"},
		{"\x1b[31mred", 0, `\x1b[31mred`},
		{"a" + strings.Repeat("\n", 1000) + "b", 5, "a…"},
	} {
		if got := term.Line(c.text, c.width); got != c.want {
			t.Errorf("Line(%q, %d) = %q, want %q", c.text, c.width, got, c.want)
		}
	}
}

func awkwardText(r *rand.Rand) string {
	pieces := []string{
		"a", "7", " ", "'", `"`, `\`, "$x", "`", "!", "*", "~", "=", "#", ";", "{a,b}", "é", "日", "\u0301",
		"\n", "\r", "\t", "\x1b[2J", "\xff", "\u0085", "\u202e",
	}
	var b strings.Builder
	for range r.IntN(8) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
}

func TestLineIsAlwaysPrintableAndFits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		text, width := awkwardText(r), 1+r.IntN(12)
		if got := term.Line(text, width); !printable(got) || term.Width(got) > width {
			t.Fatalf("Line(%q, %d) = %q", text, width, got)
		}
	}
}

func TestQuote(t *testing.T) {
	got := term.Quote("A=b", "restore", "3f2a@2", "@2^", "--to=a/b", "it's", "", "=ls", "a\nb")
	if want := `'A=b' restore 3f2a@2 '@2^' --to=a/b 'it'\''s' '' '=ls' $'a\012b'`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAShellReadsBackWhatIsQuoted(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	args := make([]string, 1000)
	for i := range args {
		args[i] = awkwardText(r)
	}
	line := term.Quote(append([]string{"printf", `%s\0`}, args...)...)
	if !printable(line) {
		t.Errorf("the command line is not safe to print: %q", line)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-c", line)
	shell.Dir = t.TempDir()
	shell.Env = []string{"HOME=" + shell.Dir}
	out, err := shell.Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], args) {
		t.Fatalf("%v\ngot  %q\nwant %q", err, got, args)
	}
}

func TestTable(t *testing.T) {
	colour := term.Style{Enabled: true}
	table := term.Table{Right: []int{2}, MaxWidth: 35}
	table.Row("ID", "", "TURNS", "TITLE")
	table.Row(colour.Yellow("a1"), "", "7", colour.Dim("a title that is far too long"))
	table.Row("日本語", "", "12", "short")
	table.Row("b2")
	var got strings.Builder
	if err := table.Print(&got); err != nil {
		t.Fatal(err)
	}
	want := "ID      TURNS  TITLE\n" +
		"\x1b[33ma1\x1b[0m          7  \x1b[2ma title that is far…\x1b[0m\n" +
		"日本語     12  short\n" +
		"b2\n"
	if got.String() != want {
		t.Errorf("got\n%q\nwant\n%q", got.String(), want)
	}
}
