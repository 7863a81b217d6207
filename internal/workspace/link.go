package workspace

import (
	"encoding/binary"

	"github.com/sessgit/sessgit/repo"
)

// location says where the cache file has a node.
type location struct {
	offset    int64
	size, sum uint32
}

// link is what a folder's node says of a subfolder: where its node is, and enough
// to make the trees and totals above it without reading that.
type link struct {
	at        location
	tree      repo.ID
	inherited uint64
	census    census
}

const (
	locationSize = 16
	linkSize     = locationSize + idSize + 8 + censusSize // before it, the name
)

func (l location) append(b []byte) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(b, uint64(l.offset)), l.size), l.sum)
}

func decodeLocation(b []byte) location {
	le := binary.LittleEndian
	return location{int64(le.Uint64(b)), le.Uint32(b[8:]), le.Uint32(b[12:])}
}

func appendLinks(b []byte, children []*folder) []byte {
	for _, f := range children {
		b = append(f.at.append(appendName(b, f.name)), f.tree[:]...)
		b = f.census.append(binary.LittleEndian.AppendUint64(b, f.inherited))
	}
	return b
}

// cutLink finds a subfolder's link, and returns those for the names after it.
func cutLink(links []byte, name string) (l link, rest []byte, found bool) {
	for {
		next, b, ok := cutName(links, linkSize)
		if !ok || next > name {
			return link{}, links, false
		}
		links = b[linkSize:]
		if next == name {
			at, b := decodeLocation(b), b[locationSize:]
			return link{at, repo.ID(b), binary.LittleEndian.Uint64(b[idSize:]), decodeCensus(b[idSize+8:])}, links, true
		}
	}
}

// addChildren makes the subfolders, closed if the cache has them. Those that will
// be visited need r.
func (f *folder) addChildren(entries []entry, r *rules) {
	f.children = make([]*folder, 0, len(f.links)/(linkSize+nameHeader+1))
	links := f.links
	for i := range entries {
		e := &entries[i]
		if !e.mode.isFolder() || e.reason != included {
			continue
		}
		child := &folder{path: join(f.path, e.name), name: e.name, depth: f.depth + 1, parent: f}
		var l link
		l, links, child.closed = cutLink(links, e.name)
		child.at, child.tree, child.inherited, child.census = l.at, l.tree, l.inherited, l.census
		if r != nil {
			child.inherits = r.behind(e.fence)
		}
		f.children = append(f.children, child)
	}
}

// walk visits f and each folder below it whose census is wanted, parents first.
// It opens those that are closed.
func (c *statCache) walk(f *folder, wanted func(census) bool, visit func(*folder)) error {
	if f.closed {
		node := c.load(f.path, f.at)
		if node.record == nil {
			return errDoubt
		}
		f.cached, f.summary, f.closed = node, node.record.summary(), false
		entries := f.record.entries(nil)
		f.tally(entries)
		f.addChildren(entries, nil)
	}
	visit(f)
	for _, child := range f.children {
		if !wanted(child.census) {
			continue
		}
		if err := c.walk(child, wanted, visit); err != nil {
			return err
		}
	}
	return nil
}

// openAll reads from the cache every closed folder in and below f.
func (c *statCache) openAll(f *folder) error {
	c.expectAll()
	return c.walk(f, func(census) bool { return true }, func(*folder) {})
}
