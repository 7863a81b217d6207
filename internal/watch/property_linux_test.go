package watch

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/internal/workspace"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds the property test runs")

// editor makes random changes among few names, so that they often collide.
type editor struct {
	*fixture
	*rand.Rand
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// existing picks a path whose description starts with kind, or gives "".
func (e editor) existing(kind string) string {
	state := testutil.ReadTree(e.t, e.Root)
	maps.DeleteFunc(state, func(path, is string) bool {
		return !strings.HasPrefix(is, kind) || path == ".git" || strings.HasPrefix(path, ".git/")
	})
	if len(state) == 0 {
		return ""
	}
	return pick(e.Rand, slices.Sorted(maps.Keys(state))...)
}

// fresh picks a name in an existing folder, and clears it.
func (e editor) fresh() string {
	name := path.Join(pick(e.Rand, "", e.existing("dir"), e.existing("dir")), pick(e.Rand, "a", "b", "c", "out", "d.log", "k.pem", "node_modules", "\xff"))
	e.remove(name)
	return name
}

func (e editor) patterns() (text string) {
	for range e.IntN(3) {
		text += pick(e.Rand, "", "", "!") + pick(e.Rand, "*.log", "out", "/a", "b/*", "**/c", "c/", ".gitignore", "out/b", "*.pem") + "\n"
	}
	return text
}

func (e editor) edit() {
	file, dir := e.existing("file"), e.existing("dir")
	switch n := e.IntN(22); {
	case n < 4 && file != "": // same size, same mtime
		info, err := os.Stat(e.abs(file))
		check(e.t, err)
		e.write(files{file: strings.Repeat(pick(e.Rand, "x", "y", "z"), int(info.Size()))})
		check(e.t, os.Chtimes(e.abs(file), info.ModTime(), info.ModTime()))
	case n == 4 && file != "":
		check(e.t, os.Chmod(e.abs(file), pick[os.FileMode](e.Rand, 0o600, 0o644, 0o755, 0o700)))
	case n == 5 && dir != "":
		check(e.t, os.Chmod(e.abs(dir), pick[os.FileMode](e.Rand, 0o700, 0o755, 0o775)))
	case n == 6 && file != "":
		e.remove(pick(e.Rand, file, file, dir+"/a"))
	case n <= 8 && dir != "":
		e.moveFolder(dir)
	case n == 9:
		check(e.t, os.Symlink(pick(e.Rand, "a", "../b", "missing"), e.abs(e.fresh())))
	case n == 10:
		e.write(files{e.fresh() + pick(e.Rand, "/", "/a/b/"): ""})
	case n <= 12:
		e.write(files{path.Join(pick(e.Rand, "", dir, dir), pick(e.Rand, ".gitignore", ".gitignore", ".sessgitignore", "CACHEDIR.TAG")): e.patterns()})
	case n == 13:
		rules := pick(e.Rand, e.abs(".git/info/exclude"), filepath.Join(e.home.Getenv("XDG_CONFIG_HOME"), "git", "ignore"))
		testutil.WriteFiles(e.t, filepath.Dir(rules), files{filepath.Base(rules): e.patterns()})
	case n == 14 && file != "":
		e.home.Git(e.Root, "update-index", "--add", "--replace", pick(e.Rand, "--info-only", "--info-only", "--force-remove"), "--", file)
	case n == 15 && file != "":
		e.hardLink(file)
	case n <= 18:
		name := e.fresh()
		e.write(files{name + "/a/b": e.content(), name + "/c/d.log": e.content()})
	default:
		e.write(files{e.fresh(): e.content()})
	}
}

// content is at times past the size limit.
func (e editor) content() string {
	return strings.Repeat(fmt.Sprint(e.IntN(100)), pick(e.Rand, 1, 2, 3, 200))
}

// moveFolder takes a folder out of the workspace, edits it there, and brings it back.
func (e editor) moveFolder(dir string) {
	const away = "../away"
	e.rename(dir, away)
	if e.IntN(2) == 0 {
		e.write(files{away + "/moved": e.content()})
	}
	if other := e.existing("dir"); other != "" && path.Dir(other) == path.Dir(dir) {
		e.rename(other, dir) // The two swap names.
		e.rename(away, other)
	} else if e.IntN(3) == 0 {
		e.rename(away, dir)
	} else {
		e.rename(away, e.fresh())
	}
}

// hardLink gives a file a second name, which a capture sees before it is used. A
// link that no capture ever sees is left to the rescan.
func (e editor) hardLink(file string) {
	name := fmt.Sprint("link", e.Uint32())
	check(e.t, os.Link(e.abs(file), e.abs(name)))
	e.write(files{name: e.content()})
	e.snap()
}

// upset does to the watcher or the cache what may happen between two captures.
func (e editor) upset() {
	switch e.IntN(24) {
	case 0:
		e.overflow(e.editFile)
	case 1:
		e.stop()
		e.edit()
		e.start(Options{})
	case 2:
		e.stop()
		e.snap()
		e.start(Options{})
	case 3:
		check(e.t, os.RemoveAll(e.watched.CacheDir))
	case 4, 5:
		_, unpublished := e.try(&e.watched, false)
		unpublished.Discard()
	case 6:
		e.record(&e.watched, true)
	case 7, 8: // between a capture and its save
		c, b := e.try(&e.watched, false)
		e.editFile()
		if dir := e.existing("dir"); dir != "" {
			e.moveFolder(dir)
		}
		e.publish(&e.watched, c, b)
	case 9:
		e.server.survey(e.t.Context())
	}
}

func (e editor) editFile() {
	e.write(files{path.Join(e.existing("dir"), "edited"): e.content()})
}

func TestWatchedCachedAndColdCapturesAgree(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			e := editor{newFixture(t, files{"a/b/f": "1", "a/c/f": "2", "b/a/f": "3", "c/f": "4"}), rand.New(rand.NewPCG(seed, 1))}
			e.watched.Limits = workspace.Limits{MaxFileSize: 150}
			e.scanned.Limits = e.watched.Limits
			e.home.Git(e.Root, "init", "-q")
			e.start(Options{})
			const turns = 60
			relied := 0
			for range turns {
				for range 1 + e.IntN(3) {
					e.edit()
				}
				if e.upset(); e.IntN(4) == 0 {
					settle()
				}
				equal(t, "watched against cached capture", e.snap(), resultOf(e.record(&e.scanned, false)))
				if a := e.answer(); a.Mark != 0 && !slices.Contains(a.Trees, "") {
					relied++
				}
			}
			equal(t, "most captures relied on the watcher", relied > turns/2, true)
			e.home.Fsck(string(e.Store))
		})
	}
}
