package session_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// recorded is what a snapshot must give back.
type recorded struct {
	snap  snapshot.Snapshot
	files map[string]string
	texts []string
}

// line is one session with its folder, and the points that it can go back to.
type line struct {
	session *session.Session
	dir     string
	points  []recorded
}

// scramble makes random edits, over so few names that files, folders and links swap places.
func scramble(f *fixture, rng *rand.Rand, dir string) {
	names := []string{"a", "b.go", "b", "sp ace", "é"}
	for range rng.IntN(6) {
		path := dir
		for range rng.IntN(3) {
			path = filepath.Join(path, names[rng.IntN(len(names))])
			if info, err := os.Lstat(path); err != nil || !info.IsDir() {
				f.ok(os.RemoveAll(path))
				f.ok(os.Mkdir(path, []os.FileMode{0o755, 0o700}[rng.IntN(2)]))
			}
		}
		path = filepath.Join(path, names[rng.IntN(len(names))])
		if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || rng.IntN(2) == 0) {
			f.ok(os.RemoveAll(path))
		}
		switch _, err := os.Lstat(path); {
		case err == nil || rng.IntN(2) == 0:
			f.ok(os.WriteFile(path, fmt.Appendf(nil, "%d\r\n", rng.IntN(10)), 0o644))
			f.ok(os.Chmod(path, []os.FileMode{0o644, 0o755, 0o600}[rng.IntN(3)]))
		case rng.IntN(3) == 0:
			f.ok(os.Symlink(names[rng.IntN(len(names))], path))
		case rng.IntN(2) == 0:
			f.ok(os.Mkdir(path, 0o755))
		}
	}
}

func TestRandomTurnsForksAndRestoresGiveBackWhatWasRecorded(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			f, rng := setup(t), rand.New(rand.NewPCG(seed, 1))
			lines := []*line{{session: f.project(), dir: f.dir}}
			for step := range 40 {
				l := lines[rng.IntN(len(lines))]
				if rng.IntN(3) == 0 {
					scramble(f, rng, l.dir)
				}
				switch op := rng.IntN(8); {
				case op < 4 || len(l.points) == 0:
					l.turn(f, rng, fmt.Sprint(step))
				case op < 7:
					l.restore(f, rng)
				default:
					lines = append(lines, l.fork(f, rng, fmt.Sprint("fork", step)))
				}
			}
			f.ok(f.store.Close())
			f.home.Fsck(f.store.Dir())
		})
	}
}

func (l *line) state(f *fixture) recorded {
	return recorded{files: testutil.ReadTree(f, l.dir), texts: f.texts(l.session)}
}

func (l *line) check(f *fixture, want recorded) {
	f.Helper()
	f.sameTree(l.dir, want.files)
	f.same(f.texts(l.session), want.texts...)
}

func (l *line) turn(f *fixture, rng *rand.Rand, prompt string) {
	turn := f.begin(l.session, prompt)
	scramble(f, rng, l.dir)
	snap, err := turn.End(f.ctx, session.Outcome{Reply: "re " + prompt})
	f.ok(err)
	equal(f, f.home.Git(f.store.Dir(), "rev-parse", snap.Commit.String()+":workspace"), f.home.GitTree(l.dir))
	point := l.state(f)
	point.snap = snap
	l.points = append(l.points, point)
}

func (l *line) restore(f *fixture, rng *rand.Rand) {
	before, point := l.state(f), l.points[rng.IntN(len(l.points))]
	result := f.restore(l.session, fmt.Sprint("@", point.snap.Turn()), session.RestoreOptions{})
	l.check(f, point)
	if result.After.Commit != result.Before.Commit && rng.IntN(2) == 0 {
		f.undo(l.session)
		l.check(f, before)
	}
}

func (l *line) fork(f *fixture, rng *rand.Rand, name string) *line {
	i, tip := rng.IntN(len(l.points)), f.at(l.session, "")
	forked := &line{dir: filepath.Join(f.home.Temp, name), points: slices.Clone(l.points[:i+1])}
	forked.session = f.fork(l.session, session.ForkOptions{Turn: l.points[i].snap.Turn(), Workspace: forked.dir})
	forked.check(f, l.points[i])
	equal(f, f.at(l.session, "").Commit, tip.Commit)
	return forked
}
