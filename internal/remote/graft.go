package remote

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/secrets"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// grafter repeats snapshots on top of another copy of their parent. What a snapshot
// changed is taken from it, and all else from that copy. The result depends only on
// its input, and a snapshot that comes out the same keeps its commit.
type grafter struct {
	repo   *repo.Repo // sees the batch
	batch  *repo.Batch
	censor *censor // nil: nothing is masked
}

// copyOnto grafts snaps onto base.target, and returns the last one's copy. If that is
// a new commit, it is stored under a scratch ref and checked.
func (t *transfer) copyOnto(ctx context.Context, base commonBase, snaps []snapshot.Snapshot, c *censor) (snapshot.Snapshot, error) {
	b := t.repo.NewBatch()
	defer b.Discard()
	copied, err := grafter{b.Repo(), b, c}.graft(ctx, base, snaps)
	if err != nil || copied.Commit == snaps[len(snaps)-1].Commit {
		return copied, err
	}
	if err := t.keep(ctx, b, copied.Commit); err != nil {
		return snapshot.Snapshot{}, err
	}
	if err := t.check(ctx, copied.Session.ID, copied.Commit); err != nil {
		return snapshot.Snapshot{}, err
	}
	return t.store.Read(copied.Commit)
}

// graft copies snaps, which follow base.source. Of its result, only the ids are the copy's.
func (g grafter) graft(ctx context.Context, base commonBase, snaps []snapshot.Snapshot) (snapshot.Snapshot, error) {
	for _, snap := range snaps {
		copied, err := g.snapshot(snap, base)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return snapshot.Snapshot{}, err
		}
		base = commonBase{snap, copied}
	}
	return base.target, nil
}

func (g grafter) snapshot(snap snapshot.Snapshot, parent commonBase) (copied snapshot.Snapshot, err error) {
	copied = snap
	copied.Parent = parent.target.Commit
	if copied.Files, err = g.files(snap.Files, parent.source.Files, parent.target.Files); err != nil {
		return copied, err
	}
	if copied.Tree, err = g.root(snap, parent, copied.Files); err != nil {
		return copied, err
	}
	commit, err := g.repo.Commit(snap.Commit)
	if err != nil {
		return copied, err
	}
	message := g.censor.text([]byte(commit.Message))
	if copied.Tree == snap.Tree && copied.Parent == snap.Parent && string(message) == commit.Message {
		return snap, nil
	}
	commit.Tree, commit.Message, commit.Parents = copied.Tree, string(message), nil
	if !copied.Parent.IsZero() {
		commit.Parents = []repo.ID{copied.Parent}
	}
	copied.Commit, err = g.batch.Commit(commit)
	return copied, err
}

func (g grafter) root(snap snapshot.Snapshot, parent commonBase, files snapshot.Files) (repo.ID, error) {
	v, err := g.read(snap.Tree, parent.source.Tree, parent.target.Tree)
	if err != nil {
		return repo.ID{}, err
	}
	session, err := g.session(v.now[layout.SessionFile].ID, v.before[layout.SessionFile].ID, v.onto[layout.SessionFile].ID)
	if err != nil {
		return repo.ID{}, err
	}
	for _, e := range []repo.TreeEntry{
		{Name: layout.SessionFile, Mode: repo.ModeFile, ID: session},
		{Name: layout.ManifestFile, Mode: repo.ModeFile, ID: files.Manifest},
		{Name: layout.WorkspaceDir, Mode: repo.ModeTree, ID: files.Tree},
	} {
		v.onto[e.Name] = e
		delete(v.now, e.Name)
		delete(v.before, e.Name)
	}
	return g.merge("", snap.Tree, v)
}

// versions is one folder in a snapshot, in its parent, and in the parent's copy.
type versions struct{ now, before, onto map[string]repo.TreeEntry }

func (g grafter) read(now, before, onto repo.ID) (versions, error) {
	var folders []map[string]repo.TreeEntry
	for _, id := range []repo.ID{now, before, onto} {
		entries, err := g.repo.Tree(id)
		if err != nil {
			return versions{}, err
		}
		byName := make(map[string]repo.TreeEntry, len(entries))
		for _, e := range entries {
			byName[e.Name] = e
		}
		folders = append(folders, byName)
	}
	return versions{folders[0], folders[1], folders[2]}, nil
}

// merge makes in v.onto the changes from v.before to v.now, whose id is original.
func (g grafter) merge(dir string, original repo.ID, v versions) (_ repo.ID, err error) {
	for name := range v.before {
		if _, kept := v.now[name]; !kept {
			delete(v.onto, name)
		}
	}
	for name, e := range v.now {
		if e == v.before[name] {
			continue
		}
		if e.ID, err = g.entry(path.Join(dir, name), e, v.before[name], v.onto[name]); err != nil {
			return repo.ID{}, err
		}
		v.onto[name] = e
	}
	entries := slices.DeleteFunc(slices.Collect(maps.Values(v.onto)), func(e repo.TreeEntry) bool { return e.ID.IsZero() })
	data, err := repo.EncodeTree(entries)
	if err != nil {
		return repo.ID{}, err
	}
	return put(g.batch, repo.TreeObject, data, original)
}

func (g grafter) entry(path string, now, before, onto repo.TreeEntry) (repo.ID, error) {
	if now.Mode != repo.ModeTree {
		return g.censor.blob(g.batch, piece{path: path, id: now.ID})
	}
	v, err := g.read(now.ID, treeID(before), treeID(onto))
	if err != nil {
		return repo.ID{}, err
	}
	return g.merge(path, now.ID, v)
}

func treeID(e repo.TreeEntry) repo.ID {
	if e.Mode != repo.ModeTree {
		return repo.ID{}
	}
	return e.ID
}

// put stores an object, unless it is the original, which the store has.
func put(b *repo.Batch, kind repo.Type, data []byte, original repo.ID) (repo.ID, error) {
	id := repo.Hash(kind, data)
	if id == original {
		return id, nil
	}
	return id, b.Put(id, kind, data)
}

// session grafts session.json, in which each field has a line. A field that the
// snapshot took over, such as the title, stays as masked or as exact as in the copy.
func (g grafter) session(now, before, onto repo.ID) (repo.ID, error) {
	data, err := g.repo.Blob(now)
	if err != nil {
		return repo.ID{}, err
	}
	twins, err := g.maskedLines(before, onto)
	if err != nil {
		return repo.ID{}, err
	}
	data = bytes.Clone(data)
	for line := range bytes.Lines(data) {
		copy(line, twins[string(field(line))])
	}
	return put(g.batch, repo.BlobObject, g.censor.text(data), now)
}

// maskedLines maps each line of one blob to the other's, where a mask tells them apart.
func (g grafter) maskedLines(from, to repo.ID) (map[string][]byte, error) {
	if from == to {
		return nil, nil
	}
	source, err := g.repo.Blob(from)
	if err != nil {
		return nil, err
	}
	target, err := g.repo.Blob(to)
	if err != nil || len(source) != len(target) {
		return nil, err
	}
	twins := map[string][]byte{}
	for line := range bytes.Lines(source) {
		if twin := target[:len(line)]; secrets.IsMasked(line) || secrets.IsMasked(twin) {
			twins[string(field(line))] = twin[:len(field(line))]
		}
		target = target[len(line):]
	}
	return twins, nil
}

func field(line []byte) []byte { return bytes.TrimRight(line, ",\n") }
