package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Checker checks histories. It remembers what it has read, so a check of many costs
// no more than their distinct objects. It is for one goroutine.
type Checker struct {
	// Progress, if set, hears how many objects have been read.
	Progress workspace.Progress

	store     *snapshot.Store
	repo      *repo.Repo
	objects   map[reference]bool // true: whole
	manifests map[repo.ID]bool
	commits   map[repo.ID]*checked

	session  string // whose history is being checked
	problems []Problem
	failure  error // what stopped the check
}

// checked is what a commit's children need to know of it.
type checked struct {
	commit   repo.ID
	parent   *checked
	lastBad  *checked // itself if it is damaged, else its nearest damaged ancestor
	readable bool     // its session.json

	// The turns that it stands for. Of an unreadable one, its neighbours tell.
	firstTurn, lastTurn int

	journal, transcript stream
}

// stream is how far a journal or transcript has been read.
type stream struct {
	name    string
	tree    repo.ID
	end     int64 // the last sequence, or the size
	damaged bool
}

// NewChecker returns a checker for the objects in a store.
func NewChecker(store *snapshot.Store) *Checker {
	return &Checker{store: store, repo: store.Repo(),
		objects: map[reference]bool{}, manifests: map[repo.ID]bool{}, commits: map[repo.ID]*checked{}}
}

// History checks a commit and its ancestors: every object, session.json, manifest,
// journal and transcript. No ref need reach it. The history is whole if the result
// lists no snapshots; otherwise [Checker.Problems] says why. An error means that
// the check could not be made.
func (c *Checker) History(ctx context.Context, session string, tip repo.ID) (Affected, error) {
	c.session = session
	var unchecked []repo.ID
	for id := tip; !id.IsZero() && c.commits[id] == nil; {
		unchecked = append(unchecked, id)
		commit, _ := c.repo.Commit(id) // checkCommit reports a failure.
		id = firstParent(commit)
	}
	for _, id := range slices.Backward(unchecked) {
		c.commits[id] = c.checkCommit(ctx, id)
		if c.failure = cmp.Or(c.failure, context.Cause(ctx)); c.failure != nil {
			return Affected{}, c.failure
		}
	}
	return affected(session, c.commits[tip]), nil
}

// Problems lists all that was found so far.
func (c *Checker) Problems() []Problem { return c.problems }

func firstParent(commit repo.Commit) repo.ID {
	if len(commit.Parents) == 0 {
		return repo.ID{}
	}
	return commit.Parents[0]
}

func affected(session string, tip *checked) Affected {
	a := Affected{Session: session, Turns: []int{}, Snapshots: []repo.ID{}}
	for at := tip; at != nil && at.lastBad != nil; at = at.lastBad.parent {
		bad := at.lastBad
		a.Snapshots = append(a.Snapshots, bad.commit)
		for turn := bad.lastTurn; turn >= max(bad.firstTurn, bad.lastTurn-maxTurnsNamed); turn-- {
			a.Turns = append(a.Turns, turn)
		}
	}
	slices.Sort(a.Turns)
	a.Turns = slices.Compact(a.Turns)
	return a
}

// maxTurnsNamed bounds the list that one made-up turn number can cause.
const maxTurnsNamed = 100_000

// passes notes err as a problem, and reports whether there was none.
func (c *Checker) passes(p Problem, err error) bool {
	switch {
	case err == nil:
	case stopsCheck(err):
		c.failure = cmp.Or(c.failure, err)
	default:
		p.Session, p.Message = c.session, withoutAdvice(err)
		c.problems = append(c.problems, p)
	}
	return err == nil
}

// checkCommit needs the commit's parent to have been checked.
func (c *Checker) checkCommit(ctx context.Context, id repo.ID) *checked {
	commit, err := c.repo.Commit(id)
	if len(commit.Parents) > 1 {
		err = fmt.Errorf("commit %s is a merge, which no snapshot is", id)
	}
	now := &checked{commit: id, parent: c.commits[firstParent(commit)], lastTurn: -1}
	if now.parent != nil {
		now.lastBad, now.firstTurn = now.parent.lastBad, now.parent.lastTurn+1
	}
	whole := c.passes(Problem{Kind: Object, Object: id}, err) && c.whole(ctx, reference{commit.Tree, true}, "", 0)
	snap, err := c.store.Read(id)
	if whole { // Otherwise the cause has been named.
		c.passes(Problem{Kind: Snapshot, Path: "session.json", Object: id}, err)
	}
	if err != nil || !c.checkSnapshot(snap, now) || !whole {
		now.lastBad = now
	}
	return now
}

func (c *Checker) checkSnapshot(snap snapshot.Snapshot, now *checked) bool {
	now.readable, now.firstTurn, now.lastTurn = true, snap.Turn(), snap.Turn()
	before := cmp.Or(now.parent, &checked{readable: true})
	if !before.readable {
		before.lastTurn = snap.Turn()
		if snap.Kind == snapshot.Delta {
			before.lastTurn--
		}
		before.firstTurn = min(before.firstTurn, max(before.lastTurn, 0))
	}
	now.journal = c.checkJournal(snap, before.journal)
	now.transcript = c.checkTranscript(snap, before.transcript)
	return c.checkManifest(snap.Files) && !now.journal.damaged && !now.transcript.damaged
}

func (c *Checker) checkManifest(files snapshot.Files) bool {
	good, known := c.manifests[files.Manifest]
	if !known && !c.lost(reference{id: files.Manifest}) {
		_, err := workspace.ReadManifest(c.repo, workspace.Files(files))
		good = c.passes(Problem{Kind: Manifest, Path: "manifest.json", Object: files.Manifest}, err)
		c.manifests[files.Manifest] = good
	}
	return good
}

// lost reports whether an object was found not to be whole.
func (c *Checker) lost(ref reference) bool {
	whole, known := c.objects[ref]
	return known && !whole
}

func (c *Checker) checkJournal(snap snapshot.Snapshot, before stream) stream {
	return c.checkStream(snap, Journal, stream{name: "journal", end: snap.Session.Sequence}, before, func(done int64) error {
		for _, err := range c.store.Journal(snap, done+1) {
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Checker) checkTranscript(snap snapshot.Snapshot, before stream) stream {
	native := snap.Session.Native
	if native.Size == 0 {
		return stream{}
	}
	return c.checkStream(snap, Transcript, stream{name: "native/" + native.Stream, end: native.Size}, before, func(done int64) error {
		return c.store.WriteNative(io.Discard, snap, done)
	})
}

// checkStream reads only what a snapshot adds to a stream, if it changed nothing else.
func (c *Checker) checkStream(snap snapshot.Snapshot, kind Kind, now, before stream, readAfter func(done int64) error) stream {
	entry, _ := c.repo.Lookup(snap.Tree, now.name) // Reading it tells whether it may be absent.
	now.tree = entry.ID
	if now.damaged = c.lost(referenceTo(entry)); now.damaged {
		return now
	}
	if before.name != now.name || !c.extends(before.tree, now.tree) {
		before = stream{}
	}
	now.damaged = before.damaged || !c.passes(Problem{Kind: kind, Path: now.name, Object: snap.Commit}, readAfter(min(before.end, now.end)))
	return now
}

// extends reports whether the tree after has every file of the tree before.
func (c *Checker) extends(before, after repo.ID) bool {
	for change, err := range c.repo.Diff(before, after) {
		if err != nil || !change.From.ID.IsZero() {
			return false
		}
	}
	return true
}
