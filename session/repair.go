package session

import (
	"context"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// repair closes, in the journal, a held turn whose process has died. Nothing is retried.
func (tx *Tx) repair() error {
	state := tx.state()
	if tx.access.noRepair || !state.Turn.Running() || state.Turn.Detached || state.Turn.ID == tx.access.turn || tx.heldElsewhere() {
		return nil
	}
	return tx.add(state.Closing(journal.Interrupted, "the process that held the turn is gone")...)
}

// heldElsewhere reports whether a living process, maybe this one, holds a running turn.
func (tx *Tx) heldElsewhere() bool {
	state := tx.state()
	return !tx.access.turnLock && !state.Turn.Detached && tx.store.running(state)
}

// settle stages the snapshot that a crash or a failure left owing: that of a
// restore that was cut off, or of a turn that ended without its commit.
func (tx *Tx) settle(ctx context.Context) error {
	if tx.hasWorkspace() {
		if intent, ok := tx.place.Interrupted(tx.tip()); ok {
			intent.Restored.Interrupted = true
			facts := snapshot.Facts{Kind: snapshot.Restore, Restored: &intent.Restored, Description: "Interrupted " + intent.Restored.Op}
			if _, err := tx.Snapshot(ctx, facts); err != nil {
				return err
			}
			if !tx.access.fullScan {
				tx.store.warn("a %s was cut off, and the files are recorded as it left them: to finish it, run %s", intent.Restored.Op, intent.Finish)
			}
		}
	}
	if !tx.writer.Branch().Ended() {
		return nil
	}
	_, err := tx.Snapshot(ctx, snapshot.Facts{Kind: snapshot.Delta})
	return err
}

// closeTurn ends a detached turn as interrupted, and settles.
func (tx *Tx) closeTurn(ctx context.Context, reason string) error {
	if state := tx.state(); state.Turn.Running() && !tx.heldElsewhere() {
		if err := tx.add(state.Closing(journal.Interrupted, reason)...); err != nil {
			return err
		}
	}
	return tx.settle(ctx)
}

// catchUp brings the branch level with the workspace, with no turn running.
func (tx *Tx) catchUp(ctx context.Context, reason string) error {
	if tx.heldElsewhere() {
		return inFlight(tx.state())
	}
	if err := tx.closeTurn(ctx, reason); err != nil {
		return err
	}
	return tx.recordEdits(ctx)
}
