package audit_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/audit"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// fixture is a store and a workspace in a throwaway home.
type fixture struct {
	testing.TB
	ctx   context.Context
	home  *testutil.Home
	store *session.Store
	dir   string
}

// files maps paths to their new content; "" deletes.
type files map[string]string

func setup(t testing.TB) *fixture {
	home := testutil.NewHome(t)
	home.Setenv(t)
	f := &fixture{TB: t, ctx: t.Context(), home: home, dir: home.Mkdir("project")}
	f.store = must(session.Open(filepath.Join(home.Temp, "store"), session.WithLogger(slog.New(slog.DiscardHandler))))
	t.Cleanup(func() { _ = f.store.Close() })
	return f
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (f *fixture) snapshots() *snapshot.Store { return must(f.store.Snapshots()) }

func (f *fixture) start(id string) *session.Session {
	return must(f.store.Create(f.ctx, session.Options{ID: id, Workspace: f.dir, Harness: "bot-" + id}))
}

func write(dir string, changes files) {
	for path, content := range changes {
		path = filepath.Join(dir, path)
		if content == "" {
			check(os.Remove(path))
			continue
		}
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(content), 0o644))
	}
}

func (f *fixture) begin(s *session.Session, prompt string, entries ...journal.Entry) *session.Turn {
	turn := must(s.Begin(f.ctx, session.Input{Prompt: prompt, ID: prompt, Detached: true}))
	if len(entries) > 0 {
		must(turn.Append(f.ctx, entries...))
	}
	return turn
}

func (f *fixture) turn(s *session.Session, prompt string, changes files, entries ...journal.Entry) snapshot.Snapshot {
	turn := f.begin(s, prompt, entries...)
	write(s.Workspace(), changes)
	return must(turn.End(f.ctx, session.Outcome{}))
}

func (f *fixture) blame(s *session.Session, path string) []audit.Line {
	return must(audit.Blame(f.ctx, f.snapshots(), must(s.Resolve(f.ctx, "")), path, audit.BlameOptions{}))
}

// wantBlame takes, for each line, its prompt or else the kind of writer.
func (f *fixture) wantBlame(s *session.Session, path, want string) {
	f.Helper()
	var got []string
	for _, line := range f.blame(s, path) {
		name := string(line.Author.By)
		if line.Author.By == audit.Agent {
			name = line.Author.Prompt()
		}
		if line.Author.Snapshot.Shared {
			name += "*"
		}
		got = append(got, name)
	}
	f.equal(strings.Join(got, " "), want)
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("got  %v\nwant %v", got, want)
	}
}

func reply(text string) journal.Entry {
	return journal.NewMessage(journal.Message{Role: journal.Assistant, Text: text})
}

func call(arguments string) journal.Entry {
	return journal.NewMessage(journal.Message{Role: journal.Assistant, ToolCalls: []journal.ToolCall{{ID: "c", Name: "bash", Arguments: arguments}}})
}

func output(text string) journal.Entry {
	return journal.NewMessage(journal.Message{Role: journal.ToolResult, ToolCallID: "c", Name: "bash", Text: text})
}

func spent(model string, input int64, cost float64) journal.Entry {
	return journal.NewMessage(journal.Message{Role: journal.Assistant, Model: model, Usage: &journal.Usage{Input: input, Cost: cost}})
}

func (f *fixture) supplement(s *session.Session, entries ...journal.Entry) {
	check(s.Record(f.ctx, func(tx *session.Tx) error {
		must(tx.Writer().Add(entries...))
		_, err := tx.Writer().Stage(snapshot.Facts{Kind: snapshot.Supplement}, snapshot.Files{})
		return err
	}))
}
