package session_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// fixture is a store and a workspace in a throwaway home.
type fixture struct {
	*testing.T
	ctx   context.Context
	home  *testutil.Home
	store *session.Store
	dir   string
	log   *syncBuffer
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func setup(t *testing.T, options ...session.Option) *fixture {
	t.Helper()
	home := testutil.NewHome(t)
	home.Setenv(t)
	f := &fixture{T: t, ctx: t.Context(), home: home, dir: home.Mkdir("project"), log: new(syncBuffer)}
	f.store = f.open(options...)
	return f
}

// open gives another Store value on the same folder, as a second process has.
func (f *fixture) open(options ...session.Option) *session.Store {
	f.Helper()
	options = append(options, session.WithLogger(slog.New(slog.NewTextHandler(f.log, nil))))
	store, err := session.Open(filepath.Join(f.home.Temp, "store"), options...)
	f.ok(err)
	f.Cleanup(func() { _ = store.Close() })
	return store
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err, want error, text string) {
	f.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		f.Fatalf("error is %v, want %v with %q", err, want, text)
	}
}

func equal[T comparable](f *fixture, got, want T) {
	f.Helper()
	if got != want {
		f.Fatalf("got %+v, want %+v", got, want)
	}
}

func (f *fixture) same(got []string, want ...string) {
	f.Helper()
	if !slices.Equal(got, want) {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func (f *fixture) create(o session.Options) *session.Session {
	f.Helper()
	s, err := f.store.Create(f.ctx, o)
	f.ok(err)
	return s
}

func (f *fixture) chat() *session.Session    { return f.create(session.Options{}) }
func (f *fixture) project() *session.Session { return f.create(session.Options{Workspace: f.dir}) }

func (f *fixture) write(pairs ...string) {
	f.Helper()
	for i := 0; i < len(pairs); i += 2 {
		testutil.WriteFiles(f, f.dir, map[string]string{pairs[i]: pairs[i+1]})
	}
}

// read returns a file's content, or "absent".
func (f *fixture) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if os.IsNotExist(err) {
		return "absent"
	}
	f.ok(err)
	return string(data)
}

func (f *fixture) begin(s *session.Session, prompt string) *session.Turn {
	f.Helper()
	turn, err := s.Begin(f.ctx, session.Input{Prompt: prompt, ID: "in-" + prompt})
	f.ok(err)
	return turn
}

// turn records a completed turn that writes the given files.
func (f *fixture) turn(s *session.Session, prompt string, files ...string) snapshot.Snapshot {
	f.Helper()
	return f.turnAs(s, journal.Completed, prompt, files...)
}

func (f *fixture) turnAs(s *session.Session, status journal.Status, prompt string, files ...string) snapshot.Snapshot {
	f.Helper()
	turn := f.begin(s, prompt)
	f.write(files...)
	snap, err := turn.End(f.ctx, session.Outcome{Status: status, Reply: "re " + prompt})
	f.ok(err)
	return snap
}

func (f *fixture) add(s *session.Session, entries ...journal.Entry) []journal.Entry {
	f.Helper()
	stored, err := s.Append(f.ctx, entries...)
	f.ok(err)
	return stored
}

func user(text string) journal.Entry {
	return journal.NewMessage(journal.Message{Role: journal.User, Text: text})
}

func (f *fixture) info(s *session.Session) session.Info {
	f.Helper()
	info, err := s.Info(f.ctx)
	f.ok(err)
	return info
}

func (f *fixture) at(s *session.Session, rev string) snapshot.Snapshot {
	f.Helper()
	snap, err := s.Resolve(f.ctx, rev)
	f.ok(err)
	return snap
}

// texts is the built context.
func (f *fixture) texts(s *session.Session) (texts []string) {
	f.Helper()
	built, err := s.Context(f.ctx)
	f.ok(err)
	for _, m := range built.Messages {
		texts = append(texts, m.Text)
	}
	return texts
}

func (f *fixture) entries(s *session.Session) (all []journal.Entry) {
	f.Helper()
	for e, err := range s.Entries(f.ctx, 1) {
		f.ok(err)
		all = append(all, e)
	}
	return all
}

// kinds is the history, oldest first.
func (f *fixture) kinds(s *session.Session) (kinds []string) {
	f.Helper()
	for snap, err := range s.History(f.ctx) {
		f.ok(err)
		kinds = append(kinds, string(snap.Kind))
	}
	slices.Reverse(kinds)
	return kinds
}

func (f *fixture) ids(o session.ListOptions) (ids []string) {
	f.Helper()
	list, err := f.store.List(f.ctx, o)
	f.ok(err)
	for _, info := range list {
		ids = append(ids, info.ID)
	}
	return ids
}

func (f *fixture) sameTree(dir string, want map[string]string) {
	f.Helper()
	if got := testutil.ReadTree(f, dir); !maps.Equal(got, want) {
		f.Fatalf("files are %q, want %q", got, want)
	}
}

func (f *fixture) liveJournal(s *session.Session) string {
	return filepath.Join(f.store.Dir(), "live", s.ID(), "journal.jsonl")
}

// die leaves the journal as a process would that was killed in a held turn.
func (f *fixture) die(s *session.Session, prompt string, more ...journal.Entry) {
	f.Helper()
	f.add(s, append([]journal.Entry{{Type: journal.TypeTurnStart}, user(prompt)}, more...)...)
}
