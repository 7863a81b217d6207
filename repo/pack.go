package repo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// smallIndex is the size up to which an index is read whole, and needs no open file.
const smallIndex = 32 << 10

// pack is one pack and its index, each opened when first needed. Open files
// stay readable after another process removes them.
type pack struct {
	base string // the path without its ending

	mu    sync.Mutex // held to open and close
	files []*os.File
	index atomic.Pointer[index]
	data  atomic.Pointer[os.File]
}

func (p *pack) openIndex() (*index, error) {
	if x := p.index.Load(); x != nil {
		return x, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if x := p.index.Load(); x != nil {
		return x, nil
	}
	x, err := p.readIndex()
	if err != nil {
		return nil, err
	}
	p.index.Store(x)
	return x, nil
}

func (p *pack) readIndex() (*index, error) {
	f, info, err := openFile(p.base + ".idx")
	if err != nil {
		return nil, err
	}
	if info.Size() <= smallIndex {
		defer f.Close()
		data, err := readOpenFile(f, info.Size(), smallIndex)
		if err != nil {
			return nil, err
		}
		return loadedIndex(data)
	}
	x := &index{file: f, size: info.Size()}
	if err := x.readFanout(); err != nil {
		_ = f.Close() // It was only read.
		return nil, err
	}
	p.files = append(p.files, f)
	return x, nil
}

func (p *pack) openData() (*os.File, error) {
	if f := p.data.Load(); f != nil {
		return f, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.data.Load(); f != nil {
		return f, nil
	}
	f, _, err := openFile(p.base + ".pack")
	if err != nil {
		return nil, err
	}
	p.files = append(p.files, f)
	p.data.Store(f)
	return f, nil
}

// find returns the offset of id, or zero.
func (p *pack) find(id ID) (int64, error) {
	x, err := p.openIndex()
	if err != nil {
		return 0, err
	}
	return x.find(id)
}

func (p *pack) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.files {
		_ = f.Close() // It was only read.
	}
	p.files = nil
	p.index.Store(nil)
	p.data.Store(nil)
}

// packSet is the packs that a folder held when it was last listed.
type packSet struct {
	dir     string
	mu      sync.Mutex // held to list the folder
	current atomic.Pointer[packList]
}

// packList is never changed. A new one is made only if the folder differs.
type packList struct{ packs []*pack }

func (s *packSet) list() (*packList, error) {
	if list := s.current.Load(); list != nil {
		return list, nil
	}
	return s.rescan()
}

// rescan lists the folder. A pack that is gone may still have readers, so its
// files are left for the garbage collector to close.
func (s *packSet) rescan() (*packList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bases, err := basesWith(s.dir, ".idx")
	if err != nil {
		return nil, err
	}
	old := s.current.Load()
	known := map[string]*pack{}
	if old != nil {
		for _, p := range old.packs {
			known[p.base] = p
		}
	}
	packs := make([]*pack, len(bases))
	for i, base := range bases {
		if packs[i] = known[base]; packs[i] == nil {
			packs[i] = &pack{base: base}
		}
	}
	if old == nil || !slices.Equal(old.packs, packs) {
		s.current.Store(&packList{packs})
	}
	return s.current.Load(), nil
}

func (s *packSet) close() {
	if list := s.current.Swap(nil); list != nil {
		for _, p := range list.packs {
			p.close()
		}
	}
}

// basesWith lists the paths in dir that have an ending, sorted and without it.
func basesWith(dir, ending string) ([]string, error) {
	names, err := listNames(dir)
	var bases []string
	for _, name := range names {
		// git repack writes under names that start with a dot.
		if stem, ok := strings.CutSuffix(name, ending); ok && name[0] != '.' {
			bases = append(bases, dir+string(filepath.Separator)+stem)
		}
	}
	slices.Sort(bases)
	return bases, err
}
