package snapshot

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/sessgit/sessgit/repo"
)

const (
	// asideFrom is the size from which a segment is worth a goroutine.
	asideFrom = 8 << 10
	// maxAside and maxKnownTrees bound the memory of an import.
	maxAside      = 4
	maxKnownTrees = 256
)

// packer puts the segments of a Writer in its batch. An import stages thousands,
// so it compresses them beside the caller, and remembers the trees above them.
type packer struct {
	trees map[repo.ID][]repo.TreeEntry
	slots chan struct{}
	aside sync.WaitGroup

	mu  sync.Mutex
	err error
}

// blob adds data, which the caller may reuse. It is in the batch after wait.
func (p *packer) blob(b *repo.Batch, data []byte) (repo.ID, error) {
	if len(data) < asideFrom || len(data) > 2*segmentSize {
		return b.Blob(data)
	}
	if p.slots == nil {
		p.slots = make(chan struct{}, maxAside)
	}
	p.slots <- struct{}{}
	id, own := repo.Hash(repo.BlobObject, data), bytes.Clone(data)
	p.aside.Go(func() {
		err := b.Put(id, repo.BlobObject, own)
		p.mu.Lock()
		p.err = cmp.Or(p.err, err)
		p.mu.Unlock()
		<-p.slots
	})
	return id, nil
}

// wait returns once the batch holds every blob.
func (p *packer) wait() error {
	p.aside.Wait()
	return p.err
}

// tree adds a tree, whose entries must never change. They are read back as given.
func (p *packer) tree(b *repo.Batch, entries []repo.TreeEntry) (repo.ID, error) {
	id, err := b.Tree(entries)
	if err != nil {
		return id, err
	}
	if p.trees == nil || len(p.trees) >= maxKnownTrees {
		p.trees = map[repo.ID][]repo.TreeEntry{}
	}
	p.trees[id] = entries
	return id, nil
}

func (p *packer) read(b *repo.Batch, id repo.ID) ([]repo.TreeEntry, error) {
	if entries, ok := p.trees[id]; ok {
		return entries, nil
	}
	return b.Repo().Tree(id)
}
