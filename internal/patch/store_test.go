package patch_test

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

type file struct {
	mode    repo.Mode
	content string
}

type tree map[string]file

func plain(content string) file  { return file{repo.ModeFile, content} }
func script(content string) file { return file{repo.ModeExecutable, content} }
func link(target string) file    { return file{repo.ModeSymlink, target} }

// store holds recorded trees in a batch that is never published.
type store struct {
	*testing.T
	home  *testutil.Home
	batch *repo.Batch
}

func newStore(t *testing.T) store {
	t.Helper()
	home := testutil.NewHome(t)
	r, err := repo.Init(filepath.Join(home.Temp, "store"), "test\n")
	equal(t, err, nil)
	batch := r.NewBatch()
	t.Cleanup(func() {
		batch.Discard()
		equal(t, r.Close(), nil)
	})
	return store{t, home, batch}
}

func (s store) record(files tree) workspace.Files {
	s.Helper()
	var edits []workspace.Edit
	for path, f := range files {
		blob, err := s.batch.Blob([]byte(f.content))
		equal(s, err, nil)
		edits = append(edits, workspace.Edit{Path: path, Entry: repo.TreeEntry{Mode: f.mode, ID: blob}})
	}
	recorded, err := workspace.Rewrite(s.batch, workspace.Files{Tree: repo.EmptyTree()}, edits)
	equal(s, err, nil)
	return recorded
}

func (s store) diff(from, to workspace.Files, o patch.Options) []patch.File {
	s.Helper()
	var files []patch.File
	for f, err := range patch.Diff(s.Context(), s.batch.Repo(), from, to, o) {
		equal(s, err, nil)
		files = append(files, f)
	}
	return files
}

func (s store) patch(from, to workspace.Files, o patch.Options) string {
	s.Helper()
	var b strings.Builder
	equal(s, patch.Write(s.Context(), &b, s.batch.Repo(), from, to, o), nil)
	return b.String()
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\ngot  %+v\nwant %+v", got, want)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomLine includes lines that look like parts of a patch.
func randomLine(r *rand.Rand) string {
	return pick(r, "a", "b", "\tc", "}", "", "", "d ", "-- a/x", "++ b/x", "@@ -1 +1 @@", `\ No newline`, "caf\xe9") + pick(r, "\n", "\n", "\n", "\r\n")
}

func randomText(r *rand.Rand) string {
	var b strings.Builder
	for range pick(r, 0, 1, 3, 40) {
		b.WriteString(randomLine(r))
	}
	return strings.TrimSuffix(b.String(), pick(r, "", "", "\n"))
}

func editText(r *rand.Rand, text string) string {
	lines := slices.Collect(strings.Lines(text))
	for range 1 + r.IntN(4) {
		at := r.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+r.IntN(3), len(lines)), pick(r, "", randomLine(r), randomText(r)))
	}
	return strings.Join(lines, "")
}
