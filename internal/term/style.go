package term

import (
	"io"
	"os"
)

const (
	csi   = "\x1b["
	reset = csi + "0m"
)

// Style colours text. The zero Style leaves it plain.
type Style struct {
	Enabled bool
}

// StyleFor returns the style for output to w: colour on a terminal, unless
// NO_COLOR is set or TERM is dumb.
func StyleFor(w io.Writer) Style {
	return Style{Enabled: os.Getenv("NO_COLOR") == "" && takesEscapes(w)}
}

// Bold is for headings.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim is for details.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Red is for failures and what was deleted.
func (s Style) Red(text string) string { return s.paint("31", text) }

// Green is for success and what was added.
func (s Style) Green(text string) string { return s.paint("32", text) }

// Yellow is for ids and warnings.
func (s Style) Yellow(text string) string { return s.paint("33", text) }

// Cyan is for places and commands.
func (s Style) Cyan(text string) string { return s.paint("36", text) }

func (s Style) paint(code, text string) string {
	if !s.Enabled || text == "" {
		return text
	}
	return csi + code + "m" + text + reset
}
