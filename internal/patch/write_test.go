package patch_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/repo"
)

func TestThePatchIsTheOneGitWrites(t *testing.T) {
	const code = "package p\n\nfunc one() {\n\ta()\n\tb()\n\tc()\n\td()\n\te()\n}\n\n// two is last.\nfunc two() {\n\tf()\n\tg()\n\th()\n\ti()\n}\n"
	s := newStore(t)
	from := s.record(tree{
		"code.go": plain(code), "gone": script("1\n"), "image": plain("\x00a"), "mode": plain("m"), "old name": plain("moved\n"),
		"swap": plain("x\n"), "with space": plain("a\r\nb"), "grow.go": plain(code),
	})
	to := s.record(tree{
		"code.go": plain(strings.NewReplacer("package p", "package q", "\ti()\n", "").Replace(code)),
		"grow.go": plain(strings.Replace(code, "// two", "// more is new.\nfunc more() {\n\te()\n}\n\n// two", 1)),
		"image":   plain("\x00b"), "mode": script("m"), "new\t\"é\"": script("moved\n"), "swap": link("x"),
		"with space": plain("a\r\nb\n"), "void": plain(""),
	})
	commit, err := s.batch.Commit(repo.Commit{Tree: to.Tree, Message: "test\n"})
	equal(t, err, nil)
	got, dir := s.patch(from, to, patch.Options{}), s.batch.Repo().Dir()
	equal(t, s.batch.Publish(t.Context(), repo.RefUpdate{Name: "refs/heads/test", New: commit}), nil)
	// A copy is compared, so that the store's own attributes have no say.
	clone := s.home.Mkdir("clone")
	s.home.Git(clone, "clone", "--quiet", "--bare", "--shared", dir, ".")
	want := s.home.Git(clone, "-c", "core.quotePath=false", "diff", "--abbrev=10", "-M100%", from.Tree.String(), to.Tree.String())
	equal(t, got, want+"\n")
}

func TestPaint(t *testing.T) {
	s := newStore(t)
	var kinds []patch.Kind
	got := s.patch(s.record(tree{"f": plain("a\nb\n")}), s.record(tree{"f": plain("a\nc\n")}), patch.Options{
		Paint: func(kind patch.Kind, line string) string {
			kinds = append(kinds, kind)
			return line[:2]
		},
	})
	equal(t, got, "di\nin\n--\n++\n@@\n a\n-b\n+c\n")
	equal(t, slices.Compact(kinds), []patch.Kind{patch.FileHeader, patch.HunkHeader, patch.ContextLine, patch.DeletedLine, patch.AddedLine})
}

func randomFile(r *rand.Rand) file {
	noise := []byte{0}
	for range pick(r, 0, 40, 300) + r.IntN(9) {
		noise = append(noise, byte(r.Uint32()))
	}
	return pick(r, plain(randomText(r)), plain(randomText(r)), script(randomText(r)), plain(string(noise)), link(pick(r, "nowhere", "no where")))
}

// put adds a file under a random name, removing what is in its way.
func put(r *rand.Rand, files tree, f file) {
	name := func() string {
		return pick(r, "a", "b", "two words", " edges ", "tab\t", "new\nline", "cr\r", `q"\`, "日本", "\u202e", "-x", "a 2026-01-01", ".gitmodules2")
	}
	path := pick(r, name(), name()+"/"+name())
	maps.DeleteFunc(files, func(other string, _ file) bool {
		return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
	})
	files[path] = f
}

func randomChange(r *rand.Rand) (before, after tree) {
	before = tree{}
	for range r.IntN(8) {
		put(r, before, randomFile(r))
	}
	after = maps.Clone(before)
	added := []file{randomFile(r)}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		switch f := before[path]; r.IntN(5) {
		case 0:
			delete(after, path)
		case 1:
			delete(after, path)
			added = append(added, f)
		case 2:
			after[path] = randomFile(r)
		case 3:
			after[path] = plain(editText(r, f.content))
		default:
			after[path] = pick(r, f, script(f.content))
		}
	}
	for _, f := range added {
		put(r, after, f)
	}
	return before, after
}

func (s store) checkOut(name string, files tree) string {
	s.Helper()
	dir := s.home.Mkdir(name)
	for path, f := range files {
		path = filepath.Join(dir, path)
		equal(s, os.MkdirAll(filepath.Dir(path), 0o777), nil)
		switch f.mode {
		case repo.ModeSymlink:
			equal(s, os.Symlink(f.content, path), nil)
		case repo.ModeExecutable:
			equal(s, os.WriteFile(path, []byte(f.content), 0o777), nil)
		default:
			equal(s, os.WriteFile(path, []byte(f.content), 0o666), nil)
		}
	}
	return dir
}

func TestGitApplyGivesTheTarget(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	s := newStore(t)
	for round := range 10 {
		// Many cases share one run of git, each in a folder.
		before, after := tree{}, tree{}
		for folder := range 20 {
			oneBefore, oneAfter := randomChange(r)
			for path, f := range oneBefore {
				before[fmt.Sprint(folder, "/", path)] = f
			}
			for path, f := range oneAfter {
				after[fmt.Sprint(folder, "/", path)] = f
			}
		}
		text := s.patch(s.record(before), s.record(after), patch.Options{Binary: true, NoRenames: round%5 == 0})
		testutil.WriteFiles(t, s.home.Temp, map[string]string{"change.patch": text})
		dir := s.checkOut(fmt.Sprint("before", round), before)
		s.home.Git(dir, "apply", "--whitespace=nowarn", filepath.Join(s.home.Temp, "change.patch"))
		equal(t, testutil.ReadTree(t, dir), testutil.ReadTree(t, s.checkOut(fmt.Sprint("after", round), after)))
	}
}

func TestABinaryPatchCanBeReversed(t *testing.T) {
	s := newStore(t)
	before := tree{"image": plain("\x00one"), "gone": plain("\x00")}
	after := tree{"image": plain("\x00two"), "lines": plain(strings.Repeat("\n", 2_000_001))}
	testutil.WriteFiles(t, s.home.Temp, map[string]string{"change.patch": s.patch(s.record(before), s.record(after), patch.Options{Binary: true})})
	dir := s.checkOut("after", after)
	s.home.Git(dir, "apply", "--reverse", filepath.Join(s.home.Temp, "change.patch"))
	equal(t, testutil.ReadTree(t, dir), testutil.ReadTree(t, s.checkOut("before", before)))
}
