package merge

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/repo"
)

const (
	// minLikeness is the share of bytes that a file must keep to count as renamed, as in git.
	minLikeness = 0.5
	// maxPairs bounds the search for edited renames. Past it they are conflicts.
	maxPairs = 1_000_000
	// maxPiece cuts long lines, so that a small edit to one leaves most of it alike.
	maxPiece = 64
)

// followRenames gives each renamed file its new name in all three states, after
// which the merge can go path by path.
func (m *merger) followRenames() error {
	ours, err := m.renames(m.ours, m.theirs)
	if err != nil {
		return err
	}
	theirs, err := m.renames(m.theirs, m.ours)
	if err != nil {
		return err
	}
	for _, old := range slices.Sorted(union(ours, theirs)) {
		switch here, there := ours[old], theirs[old]; {
		case here == there:
			m.base.move(old, here)
		case there == "":
			m.follow(old, here, m.theirs)
		case here == "":
			m.follow(old, there, m.ours)
		default:
			m.conflict(old, ReasonMovedApart)
		}
	}
	return nil
}

// follow repeats a rename in the base, and in the side that did not make it.
func (m *merger) follow(old, name string, other state) {
	switch {
	case other.hides(old):
		m.conflict(old, ReasonUnrecorded)
	case !present(other.Files[old]):
		m.conflict(name, ReasonMovedAway)
	case !present(other.Files[name]) && other.Files[old].Link == m.base.Files[old].Link:
		m.base.move(old, name)
		other.move(old, name)
	}
}

func (s state) move(old, name string) {
	s.Files[name] = s.Files[old]
	delete(s.Files, old)
}

// renames maps old names to new ones for one side. It looks for a file that was
// also edited only if the other side touched it, as no other affects the result.
func (m *merger) renames(side, other state) (map[string]string, error) {
	changes, err := patch.Changes(m.ctx, m.repo, m.base.recorded, side.recorded, patch.Options{})
	if err != nil {
		return nil, err
	}
	renames := map[string]string{}
	var deleted, added []patch.File
	for _, file := range changes {
		switch base := m.base.Files[file.Path]; {
		case side.hides(file.Path):
		case file.Status == patch.Renamed:
			renames[file.OldPath] = file.Path
		case file.Status == patch.Deleted && !base.Link && other.Files[file.Path] != base:
			deleted = append(deleted, file)
		case file.Status == patch.Added && !side.Files[file.Path].Link:
			added = append(added, file)
		}
	}
	if pairs := len(deleted) * len(added); pairs == 0 || pairs > maxPairs {
		return renames, nil
	}
	edited, err := m.editedRenames(deleted, added)
	maps.Copy(renames, edited)
	return renames, err
}

type candidate struct {
	old, name string
	likeness  float64
}

// editedRenames pairs deleted files with added ones, the most alike first.
func (m *merger) editedRenames(deleted, added []patch.File) (map[string]string, error) {
	candidates, err := m.candidates(deleted, added)
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	renames, taken := map[string]string{}, map[string]bool{}
	for _, c := range candidates {
		if renames[c.old] == "" && !taken[c.name] {
			renames[c.old], taken[c.name] = c.name, true
		}
	}
	return renames, err
}

func (m *merger) candidates(deleted, added []patch.File) (found []candidate, err error) {
	sources := make([]pieces, len(deleted))
	for i, file := range deleted {
		if sources[i], err = m.piecesOf(file.OldBlob); err != nil {
			return nil, err
		}
	}
	for _, file := range added {
		target, err := m.piecesOf(file.NewBlob)
		if err != nil {
			return nil, err
		}
		for i, source := range sources {
			if likeness := source.likeness(target); likeness >= minLikeness {
				found = append(found, candidate{deleted[i].Path, file.Path, likeness})
			}
		}
	}
	return found, nil
}

// pieces sums a file up for comparing.
type pieces struct {
	size  int
	bytes map[uint32]int // by the hash of a line
}

func (m *merger) piecesOf(blob repo.ID) (pieces, error) {
	content, err := m.content(blob)
	p := pieces{len(content), map[uint32]int{}}
	for line := range bytes.Lines(content) {
		for piece := range slices.Chunk(line, maxPiece) {
			p.bytes[crc32.ChecksumIEEE(piece)] += len(piece)
		}
	}
	return p, cmp.Or(err, m.ctx.Err())
}

// likeness is the share of the larger file that both have.
func (p pieces) likeness(q pieces) float64 {
	shared := 0
	for hash, n := range p.bytes {
		shared += min(n, q.bytes[hash])
	}
	return float64(shared) / float64(max(p.size, q.size, 1))
}
