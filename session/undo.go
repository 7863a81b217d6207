package session

import (
	"context"
	"fmt"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/snapshot"
)

// UndoOptions is the part of [RestoreOptions] that an undo has.
type UndoOptions struct {
	DryRun bool
	Force  bool // also goes on although turns came since
}

// Undo reverses the last restore, resume or apply, also one that was cut off; a
// second Undo is a redo. Files that it did not touch keep their later changes. If
// turns came since, Undo returns [ErrConflict].
func (s *Session) Undo(ctx context.Context, o UndoOptions) (Restored, error) {
	job := &restoreJob{RestoreOptions: RestoreOptions{DryRun: o.DryRun, Force: o.Force}, kind: undoing}
	job.prepare = func(tx *Tx, job *restoreJob) error {
		last, before, err := s.lastRestore(tx)
		if err != nil {
			return err
		}
		if turn := tx.state().Turn.Number; turn != last.Turn() && !o.Force {
			return &ConflictError{Message: fmt.Sprintf("turn %d came after the last restore: add --force to undo it all the same, or see sessgit restore", turn)}
		}
		job.target = before
		job.ChatOnly = last.Files == before.Files || before.Files.IsZero()
		job.FilesOnly = !job.ChatOnly && last.Session.Leaf == before.Session.Leaf
		if job.ChatOnly || !tx.hasWorkspace() {
			return nil
		}
		current, err := tx.currentFiles(ctx)
		if err == nil && current != last.Files {
			job.Paths, err = touchedPaths(tx, before.Files, last.Files, current)
			job.ChatOnly = len(job.Paths) == 0 // No paths would mean all of them.
		}
		return err
	}
	return s.restore(ctx, job)
}

// lastRestore returns the session's newest restore, and the state before it. A
// restore that finished an interrupted one counts as one with it.
func (s *Session) lastRestore(tx *Tx) (last, before snapshot.Snapshot, err error) {
	stored, err := s.snapshots.Tip(s.id)
	if err != nil {
		return last, before, err
	}
	// Settling may have staged an interrupted restore just now.
	for _, staged := range tx.captured {
		if staged.Kind == snapshot.Restore {
			last = staged
		}
	}
	for snap, err := range s.snapshots.History(stored) {
		found := !last.Commit.IsZero()
		switch {
		case err != nil:
			return last, before, err
		case found && (snap.Restored == nil || !snap.Restored.Interrupted):
			return last, snap, nil
		case snap.Session.Birth != s.birth:
			return last, before, s.errNothingToUndo()
		case !found && snap.Kind == snapshot.Restore:
			last = snap
		}
	}
	return last, before, s.errNothingToUndo()
}

func (s *Session) errNothingToUndo() error {
	return problem.New(ErrNotFound, "nothing to undo: session %s has had no restore, resume, revert or apply: see sessgit restore to go back to a turn", s.shortID())
}

// touchedPaths lists the files that a restore changed and that an undo can still act on.
func touchedPaths(tx *Tx, before, after, current snapshot.Files) ([]string, error) {
	r := tx.writer.Batch().Repo()
	var paths []string
	for change, err := range workspace.Diff(r, workspace.Files(before), workspace.Files(after)) {
		if err != nil {
			return nil, err
		}
		if _, err := workspace.Lookup(r, workspace.Files(current), change.Path); err == nil || !change.From.ID.IsZero() {
			paths = append(paths, change.Path)
		}
	}
	return paths, nil
}
