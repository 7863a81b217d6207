package snapshot

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/repo"
)

// A journal or native stream is a tree of segments, SSSS/FF/<start>.jsonl, where
// start is the segment's first sequence or byte offset. Folders are small and fill
// in order, so adding a segment rewrites three short trees however many there are.
const (
	segmentSize       = 8 << 20
	segmentsPerFolder = 32
	foldersPerShard   = 100
)

type segment struct {
	start int64
	id    repo.ID
}

// addSegment returns the stream with data as its last segment.
func (p *packer) addSegment(b *repo.Batch, stream repo.ID, start int64, data []byte) (repo.ID, error) {
	blob, err := p.blob(b, data)
	if err != nil {
		return repo.ID{}, err
	}
	shards, err := p.read(b, stream)
	if err != nil {
		return repo.ID{}, err
	}
	folders, err := p.lastChild(b, shards)
	if err != nil {
		return repo.ID{}, err
	}
	files, err := p.lastChild(b, folders)
	if err != nil {
		return repo.ID{}, err
	}
	shard, folder := max(len(shards)-1, 0), max(len(folders)-1, 0)
	if len(files) >= segmentsPerFolder {
		files, folder = nil, folder+1
	}
	if folder >= foldersPerShard {
		folders, folder, shard = nil, 0, shard+1
	}
	id, err := p.tree(b, withEntry(files, fmt.Sprintf("%012d.jsonl", start), repo.ModeFile, blob))
	if err == nil {
		id, err = p.tree(b, withEntry(folders, fmt.Sprintf("%02d", folder), repo.ModeTree, id))
	}
	if err != nil {
		return repo.ID{}, err
	}
	return p.tree(b, withEntry(shards, fmt.Sprintf("%04d", shard), repo.ModeTree, id))
}

func (p *packer) lastChild(b *repo.Batch, entries []repo.TreeEntry) ([]repo.TreeEntry, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	return p.read(b, entries[len(entries)-1].ID)
}

// withEntry returns a copy of entries in which name is id, or absent if id is zero.
func withEntry(entries []repo.TreeEntry, name string, mode repo.Mode, id repo.ID) []repo.TreeEntry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e repo.TreeEntry) bool { return e.Name == name })
	if id.IsZero() {
		return entries
	}
	return append(entries, repo.TreeEntry{Name: name, Mode: mode, ID: id})
}

// segmentsFrom lists, in order, the segment that holds position from and all later ones.
func segmentsFrom(r *repo.Repo, stream repo.ID, from int64) ([]segment, error) {
	var found []segment
	for seg, err := range segmentsBackward(r, stream, 2) {
		if err != nil {
			return nil, err
		}
		// Rising starts also keep a hostile tree from listing one folder endlessly.
		if len(found) > 0 && seg.start >= found[len(found)-1].start {
			return nil, problem.New(repo.ErrDamaged, "segments are out of order in tree %s: run sessgit verify", stream.Short())
		}
		found = append(found, seg)
		if seg.start <= from {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}

func segmentsBackward(r *repo.Repo, tree repo.ID, depth int) iter.Seq2[segment, error] {
	return func(yield func(segment, error) bool) {
		entries, err := r.Tree(tree)
		if err != nil {
			yield(segment{}, err)
			return
		}
		for _, e := range slices.Backward(entries) {
			if depth == 0 {
				start, err := strconv.ParseInt(strings.TrimSuffix(e.Name, ".jsonl"), 10, 64)
				if err != nil {
					err = problem.New(repo.ErrDamaged, "%q in tree %s is not a segment: run sessgit verify", e.Name, tree.Short())
				}
				if !yield(segment{start, e.ID}, err) {
					return
				}
				continue
			}
			for seg, err := range segmentsBackward(r, e.ID, depth-1) {
				if !yield(seg, err) {
					return
				}
			}
		}
	}
}
