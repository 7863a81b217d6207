package term

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ErrNoTerminal is returned by [Confirm] when there is nobody to ask.
var ErrNoTerminal = errors.New("cannot ask without a terminal: pass --yes to go ahead")

// Confirm asks a yes-or-no question on out, usually standard error, and reads
// the answer from in. Both must be terminals. An empty answer or the end of
// input is no; anything else that is unclear is asked again.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) (bool, error) {
	if file, ok := in.(*os.File); !ok || !IsTerminal(file) || !IsTerminal(out) {
		return false, ErrNoTerminal
	}
	lines := bufio.NewScanner(in)
	for prompt := Safe(question) + " [y/N] "; ; prompt = "Please answer y or n: " {
		if _, err := io.WriteString(out, prompt); err != nil {
			return false, err
		}
		if answered, err := scan(ctx, lines); !answered {
			_, _ = fmt.Fprintln(out) // It only ends the line.
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(lines.Text())) {
		case "y", "yes":
			return true, nil
		case "", "n", "no":
			return false, nil
		}
	}
}

// scan waits for a line or for ctx, so that Ctrl-C ends the question. A read
// from a terminal cannot be cancelled, and is left behind.
func scan(ctx context.Context, lines *bufio.Scanner) (bool, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case ok := <-scanned:
		return ok, lines.Err()
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
