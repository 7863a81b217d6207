package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
)

const (
	// maxPacks is more than a consolidated store of any size has.
	maxPacks = 24
	// tinyPack is the size below which a pack is always worth merging.
	tinyPack = 64 << 10
	// maxMerged bounds the files that one merge has open.
	maxMerged = 512
)

// NeedsConsolidation reports whether there are enough packs to slow reads down.
// It costs one listing of a folder.
func (r *Repo) NeedsConsolidation() bool {
	bases, _ := r.mergeable() // Packs that cannot be listed cannot be merged.
	return len(bases) > maxPacks
}

// Consolidate merges the smaller packs, so that each that is left has twice the
// size of all smaller ones together. An object is thus copied only a few times
// in its life. It drops no object, and leaves a damaged pack as it is. It also
// rebuilds lost indexes and, if no writer is at work, clears what dead ones left.
//
// It is safe beside readers, writers and git gc. If another Consolidate is
// running, it returns nil at once.
func (r *Repo) Consolidate(ctx context.Context) error {
	return r.consolidate(ctx, func() (err error) {
		for more := true; more && err == nil; {
			if err = r.dropMerged(true); err == nil {
				more, err = r.mergeSmallest(ctx)
			}
		}
		if err != nil {
			return err
		}
		return r.dropMerged(false)
	})
}

// MergePacks is one round of [Repo.Consolidate], for a process in the background:
// it leaves the packs that it has merged for [Repo.DropMerged]. Stock git fsck fails
// if a pack goes while it runs, and a script that runs it cannot know to wait.
func (r *Repo) MergePacks(ctx context.Context) error {
	return r.consolidate(ctx, func() error {
		merged, err := r.mergedPacks()
		if err == nil && len(merged) == 0 {
			_, err = r.mergeSmallest(ctx)
		}
		return err
	})
}

// DropMerged removes the packs that [Repo.MergePacks] has left, which is quick.
// It does nothing while a merge is running.
func (r *Repo) DropMerged(ctx context.Context) error {
	if err := r.asMerger(ctx, 0, func() error { return r.dropMerged(false) }); !errors.Is(err, ErrBusy) {
		return err
	}
	return nil
}

func (r *Repo) consolidate(ctx context.Context, merge func() error) error {
	if err := r.sweepIfIdle(ctx); err != nil {
		return err
	}
	return r.asMerger(ctx, r.lockWait, func() error {
		if err := r.rebuildIndexes(ctx); err != nil {
			return err
		}
		if err := merge(); err != nil {
			return fmt.Errorf("merge packs in %s: %w", r.dir, err)
		}
		return nil
	})
}

// asMerger runs work unless another process is merging packs.
func (r *Repo) asMerger(ctx context.Context, wait time.Duration, work func() error) error {
	alone, err := disk.Acquire(ctx, r.path(lockFolder+"/git-consolidate"), disk.Exclusive, 0)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer alone.Release()
	writing, err := r.lockWriting(ctx, disk.Shared, wait)
	if err != nil {
		return err
	}
	defer writing.Release()
	if err := work(); err != nil {
		return err
	}
	_, err = r.packs.rescan()
	return err
}

// mergeable lists the packs that have no file which asks for them to stay.
func (s *store) mergeable() ([]string, error) {
	names, err := listNames(s.path(packFolder))
	slices.Sort(names)
	var bases []string
	for _, name := range names {
		stem, ok := strings.CutSuffix(name, ".idx")
		beside := func(ending string) bool {
			_, found := slices.BinarySearch(names, stem+ending)
			return found
		}
		if ok && name[0] != '.' && !beside(".keep") && !beside(".mtimes") && !beside(".promisor") {
			bases = append(bases, s.path(packFolder+"/"+stem))
		}
	}
	return bases, err
}

// source is a pack to merge.
type source struct {
	*pack
	size    int64
	entries []indexEntry // by offset
}

// smallest lists, by rising size, the packs that break the progression.
func (s *store) smallest() ([]source, error) {
	bases, err := s.mergeable()
	var sources []source
	for _, base := range bases {
		// A listing is no snapshot, and may show an index without its earlier .keep.
		if info, err := os.Stat(base + ".pack"); err == nil && !exists(base+".keep") {
			sources = append(sources, source{pack: &pack{base: base}, size: info.Size()})
		}
	}
	slices.SortFunc(sources, func(a, b source) int { return cmp.Compare(a.size, b.size) })
	count, smaller := 0, int64(0)
	for i, src := range sources {
		if src.size < max(2*smaller, tinyPack) {
			count = i + 1
		}
		smaller += src.size
	}
	return sources[:count], err
}

// mergeSmallest makes one merged pack, and reports whether it left some for another.
func (r *Repo) mergeSmallest(ctx context.Context) (more bool, err error) {
	candidates, err := r.smallest()
	if err != nil || len(candidates) < 2 {
		return false, err
	}
	var sources []source
	for _, src := range candidates {
		if more = len(sources) == maxMerged; more || ctx.Err() != nil {
			break
		}
		defer src.close()
		// A pack that is damaged, or that git gc has just removed, is passed over.
		if src.entries, err = src.verifiedEntries(); err == nil {
			sources = append(sources, src)
		}
	}
	if len(sources) < 2 {
		return false, context.Cause(ctx)
	}
	return more, r.merge(ctx, sources)
}

// openVerified opens a pack's data, if that matches the checksum at its end.
func (p *pack) openVerified() (f *os.File, size int64, sum ID, err error) {
	if f, err = p.openData(); err != nil {
		return nil, 0, ID{}, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, 0, ID{}, err
	}
	sum, err = checkTrailer(f, info.Size())
	return f, info.Size(), sum, err
}

// verifiedEntries lists a pack by offset, if it and its index match their checksums.
func (p *pack) verifiedEntries() ([]indexEntry, error) {
	_, _, sum, err := p.openVerified()
	if err != nil {
		return nil, err
	}
	x, err := p.openIndex()
	if err != nil {
		return nil, err
	}
	if indexed, err := x.bytes(x.size-2*idSize, idSize); err != nil || ID(indexed) != sum {
		return nil, firstError(err, errBadIndex)
	}
	entries, err := x.entries()
	slices.SortFunc(entries, func(a, b indexEntry) int { return cmp.Compare(a.offset, b.offset) })
	return entries, err
}

// merge copies sources into one pack, whose .keep lists them.
func (r *Repo) merge(ctx context.Context, sources []source) error {
	m := merger{repo: r, writer: r.newPackWriter(), reader: bufio.NewReaderSize(nil, 64<<10)}
	defer m.writer.discard()
	for _, src := range sources {
		if err := m.copyPack(ctx, src); err != nil {
			return err
		}
	}
	note := mergedPrefix
	for _, src := range sources {
		note += filepath.Base(src.base) + "\n"
	}
	_, err := m.writer.install(note)
	return err
}

// merger copies entries as they are compressed, deltas included.
type merger struct {
	repo    *Repo
	writer  *packWriter
	reader  *bufio.Reader
	origins []place // of the writer's entries
}

func (m *merger) copyPack(ctx context.Context, src source) error {
	f, err := src.openData()
	if err != nil {
		return err
	}
	for i, e := range src.entries {
		end := src.size - idSize
		if i+1 < len(src.entries) {
			end = src.entries[i+1].offset
		}
		m.reader.Reset(io.NewSectionReader(f, e.offset, max(end-e.offset, 0)))
		if err := firstError(context.Cause(ctx), m.copyEntry(src, e)); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) copyEntry(src source, e indexEntry) error {
	if i, held := m.writer.byID[e.id]; held {
		if m.writer.entries[i].crc == e.crc {
			return nil
		}
		// The copy to be dropped differs, and must not be the only good one.
		if err := m.repo.verify(storedCopy{id: e.id, place: m.origins[i]}); err != nil {
			return unreadable(e.id, err)
		}
		return nil
	}
	header, err := m.moveHeader(src, e)
	if err != nil {
		return unreadable(e.id, err)
	}
	m.origins = append(m.origins, place{src.pack, e.offset})
	if err := m.writer.add(e.id, bytes.NewReader(header)); err != nil {
		return err
	}
	_, err = m.reader.WriteTo(m.writer)
	return err
}

// moveHeader reads an entry's header, and encodes it for the end of the new pack.
func (m *merger) moveHeader(src source, e indexEntry) ([]byte, error) {
	h, err := readEntryHeader(m.reader)
	if err != nil {
		return nil, err
	}
	header := appendEntryHeader(nil, h.kind, h.size)
	if h.kind == refDelta {
		return append(header, h.base[:]...), nil
	}
	if h.kind != offsetDelta {
		return header, nil
	}
	i, found := slices.BinarySearchFunc(src.entries, e.offset-h.distance, func(e indexEntry, offset int64) int {
		return cmp.Compare(e.offset, offset)
	})
	if !found || h.distance == 0 {
		return nil, errBadEntry
	}
	base := m.writer.entries[m.writer.byID[src.entries[i].id]]
	return appendDistance(header, m.writer.size()-base.offset), nil
}
