package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
)

const checkpointInterval = 3 * time.Second

// checkpointKey names the objects that an unfinished capture of w has stored.
func (w *Workspace) checkpointKey() string {
	sum := sha256.Sum256([]byte(w.CacheDir))
	return hex.EncodeToString(sum[:8])
}

// resume takes over from a capture that was stopped. The partial cache only says
// what the files hash to; whether the objects survived is the batch's to say.
func (r *reader) resume() error {
	if r.CacheDir == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(r.CacheDir, partialFile))
	if isGone(err) {
		return nil
	}
	r.checkpointed = true
	r.known = map[string]entry{}
	if data, ok := bytes.CutPrefix(unseal(data), []byte(cacheMagic)); ok {
		for _, e := range record(data).entries(nil) {
			r.known[e.name] = e
		}
	}
	if err := r.batch.Adopt(r.checkpointKey()); err != nil {
		return fmt.Errorf("cannot go on from the last, unfinished capture: %w", err)
	}
	return nil
}

// withCheckpoints runs work, and keeps its progress every few seconds and when
// ctx ends.
func (r *reader) withCheckpoints(ctx context.Context, jobs []job, work func() error) error {
	if r.CacheDir == "" || len(jobs) == 0 {
		return work()
	}
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	timer := time.NewTimer(checkpointInterval)
	defer timer.Stop()
	for {
		select {
		case err := <-finished:
			if err != nil && ctx.Err() != nil {
				return errors.Join(err, r.checkpoint(jobs))
			}
			return err
		case <-timer.C:
			// A store that cannot be written fails the work or the publishing too.
			_ = r.checkpoint(jobs)
			timer.Reset(checkpointInterval)
		}
	}
}

// checkpoint writes the partial cache first, so that no kept pack is without the
// file that makes the next capture adopt it.
func (r *reader) checkpoint(jobs []job) error {
	size := len(cacheMagic) + summarySize + crc32.Size
	for i := range jobs {
		if j := &jobs[i]; j.done.Load() {
			size += nameHeader + len(j.folder.path) + 1 + len(j.entry.name) + entrySize
		}
	}
	// The capacity spares a large capture the copies of a growing list.
	data := append(append(make([]byte, 0, size+size/16), cacheMagic...), encodeRecord(summary{}, nil)...)
	for _, e := range r.known {
		data = appendEntry(data, &e)
	}
	for i := range jobs {
		j := &jobs[i]
		if !j.done.Load() {
			continue
		}
		if e := *j.entry; e.isStored() && !e.unsure {
			if e.name = join(j.folder.path, e.name); r.known[e.name] != e {
				data = appendEntry(data, &e)
			}
		}
	}
	if err := r.writeCacheFile(partialFile, seal(data)); err != nil {
		return err
	}
	r.checkpointed = true
	return r.batch.Checkpoint(r.checkpointKey())
}
