package repo

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
)

// sweepIfLittered costs one listing of an empty folder, unless a writer died.
func (s *store) sweepIfLittered(ctx context.Context) {
	if names, _ := listNames(s.path(tempFolder)); len(names) > 0 { // Litter can wait.
		_ = s.sweepIfIdle(ctx) // The caller's work is done, and litter can wait.
	}
}

// sweepIfIdle does not wait for live writers, whose files look like dead ones'.
func (s *store) sweepIfIdle(ctx context.Context) error {
	lock, err := s.lockWriting(ctx, disk.Exclusive, 0)
	if errors.Is(err, ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()
	return s.sweep(ctx, checkpointLife)
}

// sweep clears what dead writers left, and checkpoints older than life. The
// caller holds the writing lock alone.
func (s *store) sweep(ctx context.Context, life time.Duration) error {
	return firstError(s.sweepKeeps(life), s.sweepIndexes(), s.sweepLocks(ctx), s.sweepTemps())
}

func (s *store) sweepTemps() error {
	names, err := listNames(s.path(tempFolder))
	for _, name := range names {
		if strings.HasPrefix(name, tempPrefix) {
			err = firstError(err, disk.Remove(s.path(tempFolder+"/"+name)))
		}
	}
	return err
}

func (s *store) sweepKeeps(life time.Duration) error {
	bases, err := basesWith(s.path(packFolder), ".keep")
	if err != nil {
		return err
	}
	for _, base := range bases {
		indexed := exists(base + ".idx")
		if !s.isOwn(base+".keep") || indexed && (awaitsAdoption(base, life) || life > 0 && strings.HasPrefix(readNote(base), mergedPrefix)) {
			continue
		}
		if !indexed { // Its writer died before anyone could see it.
			if err := disk.Remove(base + ".pack"); err != nil {
				return err
			}
		}
		if err := disk.Remove(base + ".keep"); err != nil {
			return err
		}
	}
	return nil
}

// sweepIndexes finishes the removal of packs. Git too adds an index after its pack.
func (s *store) sweepIndexes() error {
	bases, err := basesWith(s.path(packFolder), ".idx")
	for _, base := range bases {
		if !exists(base + ".pack") {
			err = firstError(err, disk.Remove(base+".idx"))
		}
	}
	return err
}

// sweepLocks clears dead writers' locks on refs that nobody has written since,
// which would stop git gc.
func (s *store) sweepLocks(ctx context.Context) error {
	files, err := s.looseRefFiles("refs/")
	if err != nil {
		return err
	}
	for _, file := range append(files, "config.lock", packedRefsFile+".lock") {
		name, isLock := strings.CutSuffix(file, ".lock")
		if !isLock || !s.isOwn(s.path(file)) {
			continue
		}
		release, err := s.guard(ctx, 0, name)
		if err == nil {
			if s.isOwn(s.path(file)) {
				err = disk.Remove(s.path(file))
			}
			release()
		}
		if err != nil && !errors.Is(err, ErrBusy) {
			return err
		}
	}
	return nil
}
