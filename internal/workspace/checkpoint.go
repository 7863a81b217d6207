package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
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
	if r.CacheDir == "" || !r.hasCacheFile(partialFile) {
		return nil
	}
	r.checkpointed = true
	r.known = map[string]entry{}
	_, records := r.readCacheFile(partialFile)
	for _, record := range records {
		for _, e := range record.entries(nil) {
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
	var done []entry
	for i := range jobs {
		j := &jobs[i]
		if !j.done.Load() {
			continue
		}
		if e := *j.entry; e.isStored() && !e.unsure {
			e.name = join(j.folder.path, e.name)
			if r.known[e.name] != e {
				done = append(done, e)
			}
		}
	}
	earlier := make([]entry, 0, len(r.known))
	for _, e := range r.known {
		earlier = append(earlier, e)
	}
	records := []record{encodeRecord("", summary{}, earlier), encodeRecord("", summary{}, done)}
	if err := r.writeCacheFile(partialFile, encodeCache(cacheHeader{}, records)); err != nil {
		return err
	}
	r.checkpointed = true
	return r.batch.Checkpoint(r.checkpointKey())
}
