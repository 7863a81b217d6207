package audit_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/audit"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// bulk writes a session's turns into one pack, without a workspace.
type bulk struct {
	*snapshot.Writer
}

func (f *fixture) bulk(id string) bulk {
	must(f.store.Create(f.ctx, session.Options{ID: id}))
	return bulk{must(f.snapshots().Lock(f.ctx, id, nil))}
}

// stage records a workspace of flat files.
func (b bulk) stage(facts snapshot.Facts, content files) snapshot.Snapshot {
	var entries []repo.TreeEntry
	for name, text := range content {
		entries = append(entries, repo.TreeEntry{Name: name, Mode: repo.ModeFile, ID: must(b.Batch().Blob([]byte(text)))})
	}
	return must(b.Stage(facts, snapshot.Files{Tree: must(b.Batch().Tree(entries))}))
}

func (f *fixture) publish(b bulk) snapshot.Snapshot {
	defer b.Close()
	check(b.Publish(f.ctx))
	return b.Branch().Tip
}

// Lines are never moved or repeated, so there is one right diff, and git's choice
// among equally good ones does not come into it.
func TestBlameAgreesWithGit(t *testing.T) {
	f := setup(t)
	for seed := range uint64(40) {
		rng, serial := rand.New(rand.NewPCG(seed, 1)), 0
		end := []string{"\n", "\r\n"}[seed%2]
		fresh := func(n int) (lines []string) {
			for range n {
				serial++
				lines = append(lines, fmt.Sprintf("line %04d", serial))
			}
			return lines
		}
		id := fmt.Sprint("s", seed)
		b, name, lines, others := f.bulk(id), "file", fresh(30+int(seed%4/3)*900), files{}
		for step := range 30 {
			switch at := rng.IntN(len(lines) - 3); rng.IntN(8) {
			case 0:
				others[fmt.Sprint("other", rng.IntN(3))] = strings.Join(fresh(5), "\n")
			case 1:
				name, lines = fmt.Sprint("name", step), slices.Insert(lines, at, fresh(rng.IntN(2))...)
			default:
				lines = slices.Replace(lines, at, at+rng.IntN(3), fresh(rng.IntN(4))...)
			}
			content := files{name: strings.Join(lines, end) + []string{end, end, end, ""}[rng.IntN(4)]}
			for other, text := range others {
				content[other] = text
			}
			b.stage(snapshot.Facts{Kind: snapshot.Edit}, content)
		}
		var got, want []string
		for _, line := range must(audit.Blame(f.ctx, f.snapshots(), f.publish(b), name, audit.BlameOptions{})) {
			got = append(got, fmt.Sprint(line.Author.Snapshot.Commit, " workspace/", line.Path))
		}
		for line := range strings.Lines(f.home.Git(f.store.Dir(), "blame", "-l", "-f", "-s", "--root", "session/"+id, "--", "workspace/"+name)) {
			want = append(want, strings.Join(strings.Fields(line)[:2], " "))
		}
		if len(got) != len(lines) || !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
		}
	}
}

func TestBlameLooksThroughRestoresAndUndo(t *testing.T) {
	f := setup(t)
	write(f.dir, files{"a": "base\n"})
	s := f.start("s")
	first := f.turn(s, "one", files{"a": "base\nx\ny\n"})
	f.turn(s, "two", files{"a": "base\ny\n"})
	f.turn(s, "three", files{"a": "base\nx\nz\n"})
	must(s.Restore(f.ctx, first, session.RestoreOptions{}))
	f.wantBlame(s, "a", "baseline one one")
	must(s.Undo(f.ctx, session.UndoOptions{}))
	f.wantBlame(s, "a", "baseline three three")
	f.turn(s, "four", files{"a": ""})
	must(s.Restore(f.ctx, first, session.RestoreOptions{Paths: []string{"a"}}))
	f.wantBlame(s, "a", "baseline one one")
}

func TestBlameFollowsAForkIntoItsDeletedSource(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	f.turn(s, "one", files{"a": "x\ny\n"})
	fork := must(s.Fork(f.ctx, session.ForkOptions{Workspace: f.home.Mkdir("fork")}))
	f.turn(fork, "two", files{"a": "", "dir/b": "x\ny\nz\n"})
	check(f.store.Delete(f.ctx, "s", session.DeleteOptions{}))
	f.wantBlame(fork, "dir/b", "one one two")
}

// merged records content as the result of a merge that named from.
func (f *fixture) merged(s *session.Session, op string, from snapshot.Snapshot, content files) {
	write(s.Workspace(), content)
	check(s.Record(f.ctx, func(tx *session.Tx) error {
		_, err := tx.Snapshot(f.ctx, snapshot.Facts{Kind: snapshot.Restore, Restored: &snapshot.Restored{Op: op, From: from.Origin()}})
		return err
	}))
}

func TestBlameLooksThroughApplyAndRevert(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	f.turn(s, "one", files{"a": "x\ny\n"})
	fork := must(s.Fork(f.ctx, session.ForkOptions{ID: "fork", Workspace: f.home.Mkdir("fork")}))
	theirs := f.turn(fork, "theirs", files{"a": "x\ny\nt\n"})
	cut := f.turn(s, "cut", files{"a": "o\ny\n"})
	f.merged(s, "apply", theirs, files{"a": "o\ny\nt\n<<<<<<<\n"})
	f.wantBlame(s, "a", "cut one theirs restore")
	f.merged(s, "revert", cut, files{"a": "x\ny\nt\n"})
	f.wantBlame(s, "a", "one one theirs")
	check(f.store.Delete(f.ctx, "fork", session.DeleteOptions{}))
	f.wantBlame(s, "a", "one one restore")
}

func TestBlameCrossesSessionsOfOneFolder(t *testing.T) {
	f := setup(t)
	a := f.start("a")
	f.turn(a, "one", files{"f": "1\n"})
	write(f.dir, files{"f": "1\nhand\n"})
	f.start("idle")
	b := f.start("b")
	f.turn(b, "two", files{"f": "1\nhand\n2\n"})
	check(f.store.Delete(f.ctx, "idle", session.DeleteOptions{}))
	f.wantBlame(b, "f", "one baseline two")
	// To the first session, the second one's work arrives as an edit.
	f.turn(a, "three", files{"f": "1\nhand\n2\n3\n"})
	f.wantBlame(a, "f", "one baseline two three")
}

func TestBlameMarksSharedTurns(t *testing.T) {
	f := setup(t)
	a, b := f.start("a"), f.start("b")
	slow := f.begin(a, "slow")
	f.turn(b, "quick", files{"f": "q\n"})
	write(f.dir, files{"f": "q\ns\n"})
	must(slow.End(f.ctx, session.Outcome{}))
	f.wantBlame(a, "f", "quick* slow*")
}

func TestBlameGivesASnapshotInsideATurnToTheAgent(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	f.begin(s, "one")
	write(f.dir, files{"f": "x\n"})
	must(s.Snapshot(f.ctx, session.SnapshotOptions{}))
	f.wantBlame(s, "f", "one")
}

func TestBlameOfATurnLeavesOutEditsBeforeItsSupplement(t *testing.T) {
	f := setup(t)
	s := f.start("s")
	f.turn(s, "one", files{"f": "x\ny\n"})
	write(f.dir, files{"f": "y\n"})
	must(s.Snapshot(f.ctx, session.SnapshotOptions{}))
	f.supplement(s, reply("late"))
	end := must(s.Resolve(f.ctx, "@1"))
	f.equal(len(must(audit.Blame(f.ctx, f.snapshots(), end, "f", audit.BlameOptions{}))), 2)
	f.wantBlame(must(s.Fork(f.ctx, session.ForkOptions{At: end})), "f", "one one")
	must(s.Restore(f.ctx, end, session.RestoreOptions{}))
	f.wantBlame(s, "f", "one one")
}
