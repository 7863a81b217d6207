package repo

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
)

const (
	// checkpointPrefix starts the text of a checkpoint's .keep. Other .keep files
	// made here are empty.
	checkpointPrefix = "sessgit checkpoint "
	// checkpointLife is how long a checkpoint waits to be adopted.
	checkpointLife = 7 * 24 * time.Hour
)

func checkpointNote(key string) string {
	return checkpointPrefix + Hash(BlobObject, []byte(key)).String() + "\n"
}

func readNote(base string) string {
	note, _ := readFile(base+".keep", 64<<10) // An unreadable note asks for nothing.
	return string(note)
}

// Checkpoint makes the objects added so far outlive this process, for a week or
// until a batch adopts them under key and is published. The batch goes on. Only
// one live batch may use a key at a time.
func (b *Batch) Checkpoint(key string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return firstError(b.err, b.seal(checkpointNote(key)))
}

// Adopt takes over whatever earlier batches checkpointed under key, which may
// be nothing: [Batch.Has] tells which objects are there.
func (b *Batch) Adopt(key string) error {
	bases, err := basesWith(b.store.path(packFolder), ".keep")
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, base := range bases {
		kept := keptPack{base: base, checkpoint: true}
		if slices.Contains(b.kept, kept) || readNote(base) != checkpointNote(key) {
			continue
		}
		if err := b.begin(context.Background()); err != nil {
			return err
		}
		// A sweep may have come before the lock. A damaged pack is taken over as
		// empty, so that its objects are written again and it is released.
		if exists(base + ".keep") {
			p := &pack{base: base}
			entries, _ := p.verifiedEntries()
			p.close()
			b.hold(kept, entries)
			b.adopted = true
		}
	}
	return nil
}

// dropCheckpoints gives up every checkpoint and clears what dead writers left,
// so that git gc can remove any object that no ref reaches. It waits a bounded
// time for batches in progress, then returns [ErrBusy].
func (r *Repo) dropCheckpoints(ctx context.Context) error {
	lock, err := r.lockWriting(ctx, disk.Exclusive, r.lockWait)
	if err != nil {
		return err
	}
	defer lock.Release()
	return r.sweep(ctx, 0)
}

// awaitsAdoption reports whether a pack is a checkpoint younger than life.
func awaitsAdoption(base string, life time.Duration) bool {
	info, err := os.Stat(base + ".keep")
	return err == nil && life > 0 && time.Since(info.ModTime()) < life && strings.HasPrefix(readNote(base), checkpointPrefix)
}
