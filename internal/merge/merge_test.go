package merge

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

const noFolderRenames = "merge.directoryRenames=false"

func newStore(t *testing.T) (*testutil.Home, *repo.Repo, *repo.Batch) {
	home := testutil.NewHome(t)
	home.Setenv(t)
	r := must(repo.Init(filepath.Join(home.Temp, "store"), "test"))
	b := r.NewBatch()
	t.Cleanup(func() { b.Discard(); _ = r.Close() })
	return home, r, b
}

func TestRandomMergesAgreeWithGit(t *testing.T) {
	const cases = 300
	home, r, b := newStore(t)
	commit := func(f workspace.Files, message string, parents ...repo.ID) repo.ID {
		who := repo.Signature{Name: "test", Email: "test@example.invalid"}
		return must(b.Commit(repo.Commit{Tree: f.Tree, Parents: parents, Author: who, Committer: who, Message: message}))
	}
	var results []Result
	var tips [][2]repo.ID
	for seed := range cases {
		a := newAuthor(seed)
		start := a.project()
		base, ours, theirs := start.store(b), a.changed(start).store(b), a.changed(start).store(b)
		root := commit(base, "base")
		tips = append(tips, [2]repo.ID{commit(ours, "ours", root), commit(theirs, "theirs", root)})
		results = append(results, must(Change{Base: base, Theirs: theirs, Label: "theirs"}.Into(t.Context(), b, ours)))
	}
	if err := b.Publish(t.Context(), repo.RefUpdate{Name: "refs/heads/test", New: tips[0][0]}); err != nil {
		t.Fatal(err)
	}
	clean, reasons := 0, map[string]bool{}
	for seed, got := range results {
		want := home.Run(home.Command(r.Dir(), "git", "-c", noFolderRenames, "merge-tree", "--write-tree", tips[seed][0].String(), tips[seed][1].String()))
		if want.Code != min(len(got.Conflicts), 1) || want.Code == 0 && strings.TrimSpace(want.Stdout) != got.Files.Tree.String() {
			t.Errorf("seed %d: got tree %s and conflicts %v, but git says:\n%s%s", seed, got.Files.Tree, got.Conflicts, want.Stdout, want.Stderr)
		}
		if want.Code == 0 {
			clean++
		}
		for _, c := range got.Conflicts {
			reasons[c.Reason] = true
		}
	}
	if clean < cases/3 || len(reasons) < 8 {
		t.Errorf("the cases are too tame or too wild: %d are clean, and the conflicts are %q", clean, slices.Sorted(maps.Keys(reasons)))
	}
}

// twins are a workspace and a git checkout that go through the same states.
type twins struct {
	*testutil.Home
	t              *testing.T
	work, checkout string
}

func (w twins) turn(dir string, p project) {
	w.MustSessgit(dir, "turn", "begin", "-m", "Change")
	p.write(w.t, dir)
	w.MustSessgit(dir, "turn", "end")
	w.commit(p)
}

func (w twins) commit(p project) {
	p.write(w.t, w.checkout)
	w.Git(w.checkout, "add", "-A")
	w.Git(w.checkout, "commit", "-qm", "Change", "--allow-empty")
}

// agree runs one command in each twin. After a conflict, the workspace must be as it was.
func (w twins) agree(ours []string, git ...string) {
	want := testutil.ReadTree(w.t, w.work)
	status := 3
	if w.Run(w.Command(w.checkout, "git", append([]string{"-c", noFolderRenames}, git...)...)).Code == 0 {
		want, status = testutil.ReadTree(w.t, w.checkout), 0
	}
	result := w.Sessgit(w.work, ours...)
	if got := testutil.ReadTree(w.t, w.work); result.Code != status || !maps.Equal(got, want) {
		w.t.Errorf("%v: status %d, want %d: %s\ngot  %q\nwant %q", ours, result.Code, status, result.Stderr, got, want)
	}
}

func TestApplyAndRevertAgreeWithGit(t *testing.T) {
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			home, a := testutil.NewHome(t), newAuthor(seed)
			w := twins{home, t, home.Mkdir("work"), home.Mkdir("checkout")}
			start := a.project()
			start.write(t, w.work)
			w.MustSessgit(w.work, "start")
			w.Git(w.checkout, "init", "-qb", "ours")
			w.commit(start)
			if seed%2 == 0 {
				second := a.changed(start)
				w.turn(w.work, second)
				w.turn(w.work, a.changed(second))
				w.agree([]string{"revert", "@1"}, "revert", "--no-commit", "HEAD^")
				return
			}
			other := home.Mkdir("other")
			fork := w.MustSessgit(w.work, "fork", "--to", other)
			w.Git(w.checkout, "switch", "-qc", "theirs")
			w.turn(other, a.changed(start))
			w.Git(w.checkout, "switch", "-q", "ours")
			w.turn(w.work, a.changed(start))
			w.agree([]string{"apply", fork}, "merge", "--no-commit", "theirs")
		})
	}
}

func TestConflictsAreNamedAndHideLittle(t *testing.T) {
	text := func(s string) file { return file{s, 0o644} }
	x, y, z := text("x\n"), text("y\n"), text("z\n")
	_, _, b := newStore(t)
	for name, c := range map[string]struct {
		base, ours, theirs, want project
		conflicts                []Conflict
	}{
		"modes": {
			project{"a": x, "b": x}, project{"a": {"x\n", 0o640}, "b": y}, project{"a": {"y\n", 0o744}, "b": {"x\n", 0o600}},
			project{"a": {"y\n", 0o740}, "b": {"y\n", 0o600}}, nil,
		},
		"added": {
			project{}, project{"a": x}, project{"a": y},
			project{"a": text("<<<<<<< workspace\nx\n=======\ny\n>>>>>>> it\n")}, []Conflict{{"a", ReasonAdded}},
		},
		"deleted":     {project{"a": x}, project{}, project{"a": y}, project{"a": y}, []Conflict{{"a", ReasonDeleted}}},
		"moved away":  {project{"a": x}, project{}, project{"b": x}, project{"b": x}, []Conflict{{"b", ReasonMovedAway}}},
		"moved apart": {project{"a": x}, project{"b": x}, project{"c": x}, project{"b": x, "c": x}, []Conflict{{"a", ReasonMovedApart}}},
		"link":        {project{"a": {"x", 0}}, project{"a": {"y", 0}}, project{"a": {"z", 0}}, project{"a": {"y", 0}}, []Conflict{{"a", ReasonLink}}},
		"type":        {project{"a": x}, project{"a": y}, project{"a": {"z", 0}}, project{"a": y}, []Conflict{{"a", ReasonType}}},
		"folder": {
			project{"a~": z}, project{"a": x, "a~": z}, project{"a/b": y, "a~": z},
			project{"a/b": y, "a~": z, "a~~": x}, []Conflict{{"a", ReasonFolder}},
		},
		"CRLF and no last newline": {
			project{"a": text("1\r\n2\r\n3")}, project{"a": text("one\r\n2\r\n3")}, project{"a": text("1\r\n2\r\nthree")},
			project{"a": text("one\r\n2\r\nthree")}, nil,
		},
	} {
		got := must(Change{Base: c.base.store(b), Theirs: c.theirs.store(b), Label: "it"}.Into(t.Context(), b, c.ours.store(b)))
		if want := c.want.store(b); got.Files != want || !slices.Equal(got.Conflicts, c.conflicts) {
			t.Errorf("%s: got %v with conflicts %v", name, must(workspace.ReadInventory(t.Context(), b.Repo(), got.Files, workspace.Limits{})), got.Conflicts)
		}
	}
}
