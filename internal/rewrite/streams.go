package rewrite

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/repo"
)

// streamDepth is how many levels of trees a stream has above its segments.
const streamDepth = 3

// streams passes trees of segments through a filter.
type streams struct {
	batch    *repo.Batch
	filter   Filter
	byOffset bool // segments are named by byte offset, so a new length renames all later ones
	segments map[repo.ID]segment
	trees    map[placed]part
}

// segment is a filtered blob.
type segment struct {
	id           repo.ID
	size, growth int64 // its old length, and what was added to that
}

// placed is a tree with the growth of all that comes before it in its stream.
type placed struct {
	id    repo.ID
	depth int
	shift int64
}

// part is a rewritten segment or tree.
type part struct {
	entry       repo.TreeEntry // zero if nothing is left
	end, growth int64          // the old offset of its end, and the bytes added within it
}

func newStreams(b *repo.Batch, filter Filter, byOffset bool) *streams {
	return &streams{b, filter, byOffset, map[repo.ID]segment{}, map[placed]part{}}
}

func (s *streams) stream(id repo.ID) (repo.ID, error) {
	if s.filter == nil || id.IsZero() {
		return id, nil
	}
	p, err := s.tree(placed{id, streamDepth, 0})
	return p.entry.ID, err
}

func (s *streams) tree(at placed) (part, error) {
	if p, done := s.trees[at]; done {
		return p, nil
	}
	entries, err := s.batch.Repo().Tree(at.id)
	if err != nil {
		return part{}, err
	}
	var whole part
	var out folder
	for _, e := range entries {
		p, err := s.child(e, at.depth, at.shift+whole.growth)
		if err != nil {
			return part{}, err
		}
		// Rising offsets also keep a hostile tree from listing one folder endlessly.
		if s.byOffset && p.end <= whole.end {
			return part{}, problem.New(repo.ErrDamaged, "segments are out of order in tree %s: run sessgit verify", at.id.Short())
		}
		whole.end, whole.growth = p.end, whole.growth+p.growth
		out.changed = out.changed || p.entry != e
		if !p.entry.ID.IsZero() {
			out.entries = append(out.entries, p.entry)
		}
	}
	if len(out.entries) > 0 {
		if whole.entry.ID, err = out.write(s.batch, at.id); err != nil {
			return part{}, err
		}
	}
	s.trees[at] = whole
	return whole, nil
}

// child rewrites an entry of a tree at the given depth.
func (s *streams) child(e repo.TreeEntry, depth int, shift int64) (part, error) {
	if depth > 1 {
		p, err := s.tree(placed{e.ID, depth - 1, shift})
		p.entry.Name, p.entry.Mode = e.Name, e.Mode
		return p, err
	}
	seg, err := s.segment(e.ID)
	e.ID = seg.id
	if err != nil || !s.byOffset {
		return part{entry: e}, err
	}
	start, err := strconv.ParseInt(strings.TrimSuffix(e.Name, ".jsonl"), 10, 64)
	if err != nil {
		return part{}, problem.New(repo.ErrDamaged, "%q is not a segment: run sessgit verify", e.Name)
	}
	e.Name = fmt.Sprintf("%012d.jsonl", start+shift)
	return part{e, start + seg.size, seg.growth}, nil
}

// segment gives a zero id for a blob of which nothing is left, as two segments
// cannot start at one offset.
func (s *streams) segment(id repo.ID) (segment, error) {
	if seg, done := s.segments[id]; done {
		return seg, nil
	}
	data, err := s.batch.Repo().Blob(id)
	if err != nil {
		return segment{}, err
	}
	seg := segment{size: int64(len(data))}
	if data, err = s.filter(data); err == nil && len(data) > 0 {
		seg.id, err = replaceBlob(s.batch, id, data)
	}
	if err != nil {
		return segment{}, err
	}
	seg.growth = int64(len(data)) - seg.size
	s.segments[id] = seg
	return seg, nil
}

// offset returns where a position in a stream lies in the rewritten one.
func (s *streams) offset(stream repo.ID, position int64) (int64, error) {
	return s.offsetIn(placed{stream, streamDepth, 0}, position)
}

func (s *streams) offsetIn(at placed, position int64) (int64, error) {
	entries, err := s.batch.Repo().Tree(at.id)
	if err != nil {
		return 0, err
	}
	shift := at.shift
	for _, e := range entries {
		p, err := s.child(e, at.depth, shift)
		switch {
		case err != nil:
			return 0, err
		case p.end <= position:
			shift += p.growth
		case at.depth > 1:
			return s.offsetIn(placed{e.ID, at.depth - 1, shift}, position)
		default:
			start := p.end - s.segments[e.ID].size
			length, err := s.prefixLength(e.ID, position-start)
			return start + shift + length, err
		}
	}
	return position + shift, nil
}

// prefixLength is what the filter makes of the length of a segment's first n bytes.
func (s *streams) prefixLength(id repo.ID, n int64) (int64, error) {
	if n <= 0 {
		return 0, nil
	}
	data, err := s.batch.Repo().Blob(id)
	if err == nil {
		data, err = s.filter(data[:n])
	}
	seg := s.segments[id]
	return min(int64(len(data)), seg.size+seg.growth), err
}
