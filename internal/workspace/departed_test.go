package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// follow captures after the last state, as a session does.
func (x *fixture) follow() *Manifest {
	x.t.Helper()
	o := x.options()
	o.Previous = x.last
	c, b := x.try(o)
	x.publish(b, c.Files)
	check(x.t, c.Save(x.tip.String()))

	o.Previous = x.last
	again, _ := x.try(o)
	equal(x.t, "a second capture of the same files", again.Files, c.Files)
	return must(ReadManifest(x.store, c.Files))(x.t)
}

func TestAnIgnoredFolderStandsForItsFiles(t *testing.T) {
	x := newFixture(t, files{"out/a": "a", "out/sub/b": "b", "half/a": "a", "half/sub/b": "b", "logs/a.log": "a"})
	x.follow()
	x.write(files{".gitignore": "out/\nhalf/\n*.log\nnew/\n", "new/a": "never recorded"})
	x.remove("half/a")
	equalList(t, "ignored", x.follow().Ignored, "half/sub", "logs/a.log", "out")

	x.remove("half")
	x.link("out", "half") // out/sub is no half/sub.
	m := x.follow()
	equalList(t, "ignored", m.Ignored, "logs/a.log", "out")
	equalList(t, "lost", m.Lost, "half/sub")

	x.write(files{".gitignore": "new/\n"})
	m = x.follow()
	equalList(t, "ignored and lost", append(m.Ignored, m.Lost...))
}

func TestWhatLeavesTheRecordIsListedJustIfItIsOnDisk(t *testing.T) {
	paths := []string{"a", "a.log", ".env", "d/a", "d/b.log", "d/e/a", "d/e/.env", "f/a.log", "f/g/b.log"}
	rules := []string{"", "*.log", "d/", "e/\n.env", "a\nf/", "g/\n/a"}
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, x := rand.New(rand.NewPCG(seed, 0)), newFixture(t, files{"keep": ""})
			onDisk := func(path string) bool { _, err := os.Lstat(x.abs(path)); return err == nil }
			before := x.follow()
			for step := range 30 {
				recorded := x.paths(x.last)
				for range 3 {
					switch path := paths[random.IntN(len(paths))]; random.IntN(5) {
					case 0:
						x.write(files{".gitignore": rules[random.IntN(len(rules))]})
					case 1:
						check(t, os.RemoveAll(x.abs(path)))
					default:
						x.write(files{path: fmt.Sprint(step)})
					}
				}
				m := x.follow()
				now := x.paths(x.last)
				ignored := func(path string) bool {
					return slices.ContainsFunc(m.Ignored, func(dir string) bool { return within(path, dir) })
				}
				for _, path := range recorded {
					equal(t, path+" is listed as ignored", ignored(path), onDisk(path) && !slices.Contains(now, path))
				}
				for _, s := range before.Skipped {
					equal(t, s.Path+" is listed as lost", slices.Contains(m.Lost, s.Path), !onDisk(s.Path))
				}
				for _, path := range m.Ignored {
					equal(t, path+" is on disk", onDisk(path), true)
				}
				before = m
			}
		})
	}
}
