package workspace

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
)

// CaptureOptions says which objects may be left out of the batch.
type CaptureOptions struct {
	// Held are states that a live ref is known to reach.
	Held []Files
	// Live reports whether a live ref still reaches the anchor that was given to
	// [Capture.Save]. If not, and the cache's tree is not in Held, cached ids are
	// still true hashes but prove nothing about the store. It may be nil.
	Live func(anchor string) bool
	// Full forbids relying on a watcher.
	Full bool
}

// Capture is the state of a workspace at one moment.
type Capture struct {
	Files        Files
	Skipped      []Skipped // by path
	NewlySkipped []Skipped // those that the last saved capture did not leave out
	Count        int       // files and links
	Bytes        int64

	workspace *Workspace
	folders   []*folder   // the root first
	base      rules       // what the root inherits
	exclude   []string    // root-relative
	saved     cacheHeader // the cache on disk
	unsaved   bool        // the folders differ from it
	partial   bool        // there is a partial cache to remove
}

// Capture records the workspace's files in b. The caller holds the workspace's
// lock. A long capture keeps its progress every few seconds and when ctx ends,
// and the next one goes on from there.
func (w *Workspace) Capture(ctx context.Context, b *repo.Batch, o CaptureOptions) (*Capture, error) {
	cache := w.loadCache()
	r := &reader{Workspace: w, batch: b, held: newHoldings(b.Repo(), cache, o)}
	if err := r.resume(); err != nil {
		return nil, err
	}
	return w.capture(ctx, cache, nil, r)
}

// capture looks only at the dirty folders, unless dirty is nil.
func (w *Workspace) capture(ctx context.Context, cache *statCache, dirty map[string]bool, r *reader) (*Capture, error) {
	s := &scanner{Workspace: w, cache: cache, held: r.held.cache, dirty: dirty}
	root, base, err := s.scan(ctx)
	if err != nil {
		return nil, err
	}
	c := &Capture{workspace: w, folders: root.flatten(nil), base: base, exclude: s.exclude, saved: cache.cacheHeader}
	r.held.plant(root, cache)
	if err := r.readAll(ctx, c.folders); err != nil {
		return nil, err
	}
	// The rest is short, and not worth losing to a deadline.
	b := &builder{batch: r.batch, held: r.held}
	if err := b.buildAll(context.WithoutCancel(ctx), c.folders); err != nil {
		return nil, err
	}
	c.unsaved, c.partial, c.NewlySkipped = b.changed, r.checkpointed, b.newlySkipped
	c.sum()
	if c.Files.Tree, err = rootTree(r.batch, root.tree); err != nil {
		return nil, err
	}
	if c.Files.Manifest = cache.files.Manifest; b.reshaped || !r.held.hasManifest(c.Files.Manifest) {
		err = c.storeManifest(r.batch, r.held)
	}
	return c, err
}

// rootTree returns id, or stores the empty tree in place of none.
func rootTree(b *repo.Batch, id repo.ID) (repo.ID, error) {
	if !id.IsZero() {
		return id, nil
	}
	return b.Tree(nil)
}

func (c *Capture) sum() {
	for _, f := range c.folders {
		c.Count += f.count
		c.Bytes += f.bytes
		c.Skipped = append(c.Skipped, f.skipped...)
		f.heldIDs, f.heldSubs = nil, nil
	}
	sortSkipped(c.Skipped)
	sortSkipped(c.NewlySkipped)
}

func (c *Capture) storeManifest(b *repo.Batch, held holdings) error {
	data, err := describe(c.folders, c.Skipped).encode()
	if err != nil {
		return err
	}
	if c.Files.Manifest = repo.Hash(repo.BlobObject, data); held.hasManifest(c.Files.Manifest) {
		return nil
	}
	return b.Put(c.Files.Manifest, repo.BlobObject, data)
}

// Save keeps the stat cache for the next capture. Call it only once a live ref
// reaches c.Files; anchor is what [CaptureOptions.Live] will be asked about.
func (c *Capture) Save(anchor string) error {
	w, header := c.workspace, cacheHeader{c.saved.generation, c.Files, anchor}
	var err error
	if c.unsaved || header != c.saved {
		header.generation, err = w.saveCache(header, c.folders)
	}
	if err == nil && c.partial {
		err = disk.Remove(filepath.Join(w.CacheDir, partialFile))
	}
	if err != nil {
		return fmt.Errorf("cannot save the stat cache: %w", err)
	}
	c.saved, c.unsaved, c.partial = header, false, false
	return nil
}

// asCache returns the cache that saving and loading c would give.
func (c *Capture) asCache() *statCache {
	cache := &statCache{cacheHeader: c.saved, folders: make(map[string]cached, len(c.folders))}
	cache.files = c.Files
	for _, f := range c.folders {
		cache.folders[f.path] = f.cached
	}
	return cache
}
