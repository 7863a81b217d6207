//go:build unix

package term_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/creack/pty"

	"github.com/sessgit/sessgit/internal/term"
)

// screen is a real terminal, 60 columns wide.
type screen struct {
	tty, keyboard *os.File
	output        chan string
}

func newScreen(t *testing.T) *screen {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = tty.Close(), keyboard.Close() })
	if err := pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: 60}); err != nil {
		t.Fatal(err)
	}
	s := &screen{tty, keyboard, make(chan string, 1)}
	go func() {
		data, _ := io.ReadAll(keyboard) // ends with an error once tty is closed
		s.output <- strings.ReplaceAll(string(data), "\r\n", "\n")
	}()
	return s
}

// shown closes the terminal and returns all that was sent to it.
func (s *screen) shown() string {
	_ = s.tty.Close()
	return <-s.output
}

func TestColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	s := newScreen(t)
	for _, w := range []io.Writer{s.tty, term.NewPager(s.tty)} {
		if got := term.StyleFor(w).Red("x"); got != "\x1b[31mx\x1b[0m" || term.Columns(w) != 60 {
			t.Errorf("on a terminal: %q and %d columns", got, term.Columns(w))
		}
	}
	if w := new(strings.Builder); term.StyleFor(w).Red("x") != "x" || term.Columns(w) != 0 {
		t.Error("a buffer is taken for a terminal")
	}
	for name, value := range map[string]string{"NO_COLOR": "1", "TERM": "dumb"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if term.StyleFor(s.tty).Enabled {
				t.Error("colour is on")
			}
		})
	}
}

func page(t *testing.T, out io.Writer) error {
	t.Helper()
	pager := term.NewPager(out)
	if _, err := io.WriteString(pager, "text\n"); err != nil && !errors.Is(err, term.ErrPagerQuit) {
		t.Fatal(err)
	}
	return pager.Close()
}

func TestPagerChoice(t *testing.T) {
	for own, want := range map[string]string{
		"tr a-z A-Z":      "TEXT\n",
		"X=1 sed s/t/n/":  "next\n",
		"":                "text\n",
		"not-installed-x": "text\n",
		"unset":           "tent\n",
	} {
		s := newScreen(t)
		t.Setenv("PAGER", "sed s/x/n/")
		if t.Setenv("SESSGIT_PAGER", own); own == "unset" {
			_ = os.Unsetenv("SESSGIT_PAGER")
		}
		if err, got := page(t, s.tty), s.shown(); err != nil || got != want {
			t.Errorf("with %q: %q, %v; want %q", own, got, err, want)
		}
		var piped strings.Builder
		if err := page(t, &piped); err != nil || piped.String() != "text\n" {
			t.Errorf("with %q and no terminal: %q, %v", own, piped.String(), err)
		}
	}
}

func TestPagerThatCannotRunIsReported(t *testing.T) {
	t.Setenv("SESSGIT_PAGER", "'not installed' 2>/dev/null")
	if err := page(t, newScreen(t).tty); err == nil || !strings.Contains(err.Error(), "SESSGIT_PAGER") {
		t.Fatal(err)
	}
}

func TestLeavingThePagerStopsTheWriter(t *testing.T) {
	t.Setenv("SESSGIT_PAGER", "true")
	pager := term.NewPager(newScreen(t).tty)
	if _, err := pager.Write(make([]byte, 4<<20)); !errors.Is(err, term.ErrPagerQuit) {
		t.Error(err)
	}
	if err := pager.Close(); err != nil {
		t.Error(err)
	}
}

func TestProgress(t *testing.T) {
	s := newScreen(t)
	var piped strings.Builder
	for _, out := range []io.Writer{s.tty, &piped} {
		synctest.Test(t, func(*testing.T) {
			p := term.NewProgress(out)
			p.Update("too early", 1, 4)
			p.Clear()
			time.Sleep(time.Second)
			p.Update("reading", 1, 4)
			p.Update("too soon after", 2, 4)
			p.Update("reading", 4, 4)
			time.Sleep(time.Second)
			p.Update("scanning\x1b", 7, 0)
			p.Clear()
		})
	}
	const erase = "\r\x1b[K"
	want := erase + "reading [#####               ] 25% (1/4)" + erase + erase + `scanning\x1b 7` + erase
	if got := s.shown(); got != want || piped.Len() > 0 {
		t.Errorf("shown %q, want %q; piped %q", got, want, piped.String())
	}
}

func TestConfirm(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, " YES \n": true, "what\ny\n": true, "no\n": false, "\n": false, "\x04": false} {
		s := newScreen(t)
		if _, err := s.keyboard.WriteString(typed); err != nil {
			t.Fatal(err)
		}
		got, err := term.Confirm(t.Context(), s.tty, s.tty, "Delete?")
		if shown := s.shown(); err != nil || got != want || !strings.Contains(shown, "Delete? [y/N] ") {
			t.Errorf("%q gave %v, %v and showed %q", typed, got, err, shown)
		}
	}
}

func TestConfirmNeedsAPerson(t *testing.T) {
	s := newScreen(t)
	if yes, err := term.Confirm(t.Context(), strings.NewReader("y\n"), s.tty, "Delete?"); yes || !errors.Is(err, term.ErrNoTerminal) {
		t.Errorf("piped input gave %v, %v", yes, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if yes, err := term.Confirm(ctx, s.tty, s.tty, "Delete?"); yes || !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled question gave %v, %v", yes, err)
	}
	_, _ = s.keyboard.WriteString("\n") // ends the read that was left behind
}
