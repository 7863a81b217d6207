package repo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func rawEntry(mode Mode, name string, id ID) string {
	return fmt.Sprintf("%o %s\x00%s", mode, name, id[:])
}

func putRaw(b *Batch, t Type, text string) ID { return must(b.hashAndPut(t, []byte(text))) }

func TestValidNameAgreesWithFsck(t *testing.T) {
	f := newFixture(t)
	b := f.NewBatch()
	type candidate struct {
		TreeEntry
		tree ID
	}
	var candidates []candidate
	for _, stem := range []string{"a", ".", ".git", ".GiT", "git~1", "git~2", ".g\u200cit", "\ufeff.git", ".gitmodules", "GITMOD~4", "gitmod~5",
		"gi7eba~9", "gi7e~123", "~1000000", "gi7eba~0", ".gitmodule\u017f", ".gitattributes", "gitatt~1", "gi7d29~1", ".gitignore"} {
		for _, form := range []string{"%s", "%s.", "%s . ", "%s:x", "%sx", `a\%s`, `%s\a`, "%s\xff", "%s\u200d"} {
			for _, mode := range []Mode{ModeFile, ModeSymlink, ModeTree} {
				e := TreeEntry{fmt.Sprintf(form, stem), mode, must(b.Blob(fmt.Appendf(nil, "# %d\n", len(candidates))))}
				if mode == ModeTree {
					e.ID = must(b.Tree([]TreeEntry{{"x", ModeFile, e.ID}}))
				}
				candidates = append(candidates, candidate{e, putRaw(b, TreeObject, rawEntry(mode, e.Name, e.ID))})
			}
		}
	}
	check(t, b.Publish(t.Context()))
	var report string
	for line := range strings.Lines(f.home.Run(f.home.Command(f.dir, "git", "fsck", "--strict", "--no-dangling")).Stderr) {
		if strings.HasPrefix(line, "error") {
			report += line
		}
	}
	for _, c := range candidates {
		refused := strings.Contains(report, c.tree.String()) || strings.Contains(report, c.ID.String())
		if ValidName(c.Name, c.Mode) == refused {
			t.Errorf("%q mode %o: git refuses it: %v", c.Name, c.Mode, refused)
		}
	}
}

func TestEncodeTreeRefusesBadEntries(t *testing.T) {
	id := ID{1}
	for _, entries := range [][]TreeEntry{
		{{"a", ModeFile, id}, {"a", ModeSymlink, id}},
		{{"a", ModeTree, id}, {"a.c", ModeFile, id}, {"a", ModeFile, id}},
		{{"a/b", ModeFile, id}}, {{"", ModeFile, id}}, {{"a\x00", ModeFile, id}}, {{".git", ModeTree, id}},
		{{"a", ModeFile, ID{}}}, {{"a", 0o100600, id}},
	} {
		if _, err := EncodeTree(entries); err == nil {
			t.Errorf("%v was taken", entries)
		}
	}
}

func randomTree(b *Batch, random *rand.Rand, depth int) ID {
	var entries []TreeEntry
	for _, name := range []string{"a0", "a", "a.c", "b\r", "\xff"} {
		blob := must(b.Blob([]byte{byte('0' + random.IntN(2))}))
		switch kind := random.IntN(6); {
		case kind < 3:
			entries = append(entries, TreeEntry{name, []Mode{ModeFile, ModeExecutable, ModeSymlink}[kind], blob})
		case kind < 5 && depth > 0:
			entries = append(entries, TreeEntry{name, ModeTree, randomTree(b, random, depth-1)})
		}
	}
	return must(b.Tree(entries))
}

func TestDiffAndLookupAgreeWithGit(t *testing.T) {
	f := newFixture(t)
	b, random := f.NewBatch(), rand.New(rand.NewPCG(1, 2))
	trees := []ID{EmptyTree()}
	for range 25 {
		trees = append(trees, randomTree(b, random, 3))
	}
	check(t, b.Publish(t.Context()))
	f.fsck()
	for i, to := range trees[1:] {
		var got strings.Builder
		for c, err := range f.Diff(trees[i], to) {
			check(t, err)
			fmt.Fprintf(&got, ":%06o %06o %s %s\x00%s\x00", c.From.Mode, c.To.Mode, c.From.ID, c.To.ID, c.Path)
			if !c.To.ID.IsZero() {
				equal(t, must(f.Lookup(to, c.Path)), c.To)
				_, err := f.Lookup(to, c.Path+"/a")
				wantError(t, err, ErrNotFound)
			}
		}
		want := f.git("diff-tree", "-r", "-z", trees[i].String(), to.String())
		equal(t, got.String(), strings.NewReplacer(" A\x00", "\x00", " D\x00", "\x00", " M\x00", "\x00", " T\x00", "\x00").Replace(want))
	}
}

func TestHostileTrees(t *testing.T) {
	b := newFixture(t).NewBatch()
	defer b.Discard()
	r, blob := b.Repo(), must(b.Blob(nil))
	file := func(name string) string { return rawEntry(ModeFile, name, blob) }
	for _, text := range []string{"x", file("a")[:20], file("a/b"), file(""), file("b") + file("a"), rawEntry(0o60000, "a", blob),
		rawEntry(ModeSymlink, "a", blob) + file("a.c") + rawEntry(ModeTree, "a", EmptyTree())} {
		_, err := r.Tree(putRaw(b, TreeObject, text))
		wantError(t, err, ErrDamaged)
	}
	deep, wide := putRaw(b, TreeObject, file("a")), EmptyTree()
	for i := range maxTreeDepth + 1 {
		deep = must(b.Tree([]TreeEntry{{"d", ModeTree, deep}}))
		if i < 100 {
			wide = must(b.Tree([]TreeEntry{{"a", ModeTree, wide}, {"b", ModeTree, wide}}))
		}
	}
	var last error
	for _, last = range r.Diff(ID{}, deep) {
	}
	wantError(t, last, ErrDamaged)
	for c, err := range r.Diff(ID{}, wide) {
		t.Fatalf("a tree with no files gave %v, %v", c, err)
	}
}

func TestCommitsAreMadeSafeForGit(t *testing.T) {
	f := newFixture(t)
	parent := f.record(branch, "one")
	b := f.NewBatch()
	when := time.Unix(1700000000, 0).In(time.FixedZone("", -(3*3600 + 1800)))
	id := must(b.Commit(Commit{
		Tree:    must(b.Tree([]TreeEntry{{"empty", ModeTree, EmptyTree()}})),
		Parents: []ID{parent},
		Author:  Signature{"A <b>\nparent x", "<a@b>", when},
		Message: "one\x00\n\ntree two",
	}))
	check(t, b.Publish(t.Context(), RefUpdate{Name: branch, Old: parent, New: id}))
	f.fsck()
	equal(t, f.git("log", "-1", "--format=%an|%ae|%ai|%cn|%ct", id.String()), "A bparent x|a@b|2023-11-14 18:43:20 -0330|unknown|0")
	c := must(f.Commit(id))
	equal(t, slices.Equal(c.Parents, []ID{parent}), true)
	equal(t, c.Message, "one\uFFFD\n\ntree two")
	equal(t, c.Author.When.Format(time.RFC3339), when.Format(time.RFC3339))
}
