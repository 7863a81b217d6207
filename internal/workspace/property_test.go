package workspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// editor makes random changes among few names, so that they often collide.
type editor struct {
	*fixture
	*rand.Rand
	ignoreRules bool
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (e editor) path() string {
	names := make([]string, 1+e.IntN(3))
	for i := range names {
		names[i] = pick(e.Rand, "a", "b", "a.b", "a-", "c.log", "out", "sp ace", "é")
	}
	return strings.Join(names, "/")
}

// clear makes way for path: its parents become real folders, and it goes.
func (e editor) clear(path string) {
	for i, c := range path {
		if st, err := lstat(e.abs(path[:i])); c == '/' && (err != nil || !st.mode.isFolder()) {
			e.remove(path[:i])
			e.write(files{path[:i] + "/": ""})
		}
	}
	e.remove(path)
}

func (e editor) edit() {
	state, path := e.state(), e.path()
	old := pick(e.Rand, append(slices.Sorted(maps.Keys(state)), "none")...)
	isFile, isFolder := strings.HasPrefix(state[old], "file"), strings.HasPrefix(state[old], "dir")
	switch n := e.IntN(12); {
	case n < 2 && isFile: // same size, same mtime
		info := must(os.Stat(e.abs(old)))(e.t)
		e.chmod(old, 0o644)
		e.write(files{old: strings.Repeat(pick(e.Rand, "x", "y", "z"), int(info.Size()))})
		check(e.t, os.Chtimes(e.abs(old), info.ModTime(), info.ModTime()))
	case n == 2 && isFile:
		e.chmod(old, pick[mode](e.Rand, 0o600, 0o644, 0o755, 0o700, 0o444, 0o654))
	case n <= 3 && isFolder:
		e.chmod(old, pick[mode](e.Rand, 0o700, 0o755, 0o775, 0o1777))
	case n == 4:
		e.remove(old)
	case n == 5 && state[old] != "" && !within(path, old) && !within(old, path):
		e.clear(path)
		check(e.t, os.Rename(e.abs(old), e.abs(path)))
	case n == 6:
		e.clear(path)
		e.link(pick(e.Rand, "a", "../b", "missing", "."), path)
	case n == 7:
		e.clear(path)
		e.write(files{path + "/": ""})
	case n <= 9 && e.ignoreRules:
		dir, _ := split(path)
		e.clear(path)
		e.chmodIfThere(join(dir, gitignoreName))
		e.write(files{join(dir, gitignoreName): e.pattern() + e.pattern() + e.pattern()})
	default:
		e.clear(path)
		e.write(files{path: fmt.Sprint(e.IntN(20))})
	}
}

func (e editor) chmodIfThere(path string) {
	if _, err := lstat(e.abs(path)); err == nil {
		e.chmod(path, 0o644)
	}
}

func (e editor) pattern() string {
	return pick(e.Rand, "", "", "!") + pick(e.Rand, "*.log", "out", "/a", "b/*", "**/a.b", "a/**", "a?", "[ab]", "*", "out/b") +
		pick(e.Rand, "", "", "/") + pick(e.Rand, "\n", "\r\n")
}

func eachSeed(t *testing.T, seeds uint64, run func(t *testing.T, e editor)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			run(t, editor{fixture: newFixture(t, nil), Rand: rand.New(rand.NewPCG(seed, 1))})
		})
	}
}

func (e editor) turn() *Capture {
	for range 1 + e.IntN(6) {
		e.edit()
	}
	if e.IntN(2) == 0 {
		settle()
	}
	c := e.snap()
	equal(e.t, "cached against cold capture", c.Files, e.cold())
	equal(e.t, "tree against git's", c.Files.Tree.String(), e.home.GitTree(e.Root))
	return c
}

func TestRandomTurnsRestoreExactly(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, e editor) {
		var recorded []Files
		var states []files
		for range 20 {
			recorded, states = append(recorded, e.turn().Files), append(states, e.state())
			if i := e.IntN(len(recorded)); e.IntN(2) == 0 {
				p := e.restore(recorded[i])
				equalList(t, "kept and spared", slices.Concat(p.Kept, p.Spared))
				e.wantState(states[i])
				equal(t, "restored state", e.last, recorded[i])
			}
		}
		other := e.sibling("other")
		other.restore(recorded[len(recorded)-1])
		other.wantState(states[len(states)-1])
		e.home.Fsck(e.store.Dir())
	})
}

func TestRandomIgnoreRulesMatchGitAndLoseNothing(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, e editor) {
		e.ignoreRules = true
		var recorded []Files
		for range 20 {
			recorded = append(recorded, e.turn().Files)
			if e.IntN(3) != 0 {
				continue
			}
			unsaved := e.state()
			maps.DeleteFunc(unsaved, func(_, state string) bool { return strings.HasPrefix(state, "dir") })
			for _, path := range e.paths(e.last) {
				delete(unsaved, path)
			}
			e.restore(pick(e.Rand, recorded...))
			after := e.state()
			for path, state := range unsaved {
				equal(t, "unsaved "+path, after[path], state)
			}
		}
		e.home.Fsck(e.store.Dir())
	})
}
