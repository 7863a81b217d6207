package session

import (
	"context"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// End stops the session: it publishes the update, takes the end snapshot, and runs
// the end hooks and then the evaluator. The session refuses turns until it is
// resumed, and nothing is deleted. A detached turn is closed as interrupted; a held
// one is [ErrTurnInFlight]. Ending it again does nothing.
func (s *Session) End(ctx context.Context) error {
	var already bool
	err := s.Record(ctx, func(tx *Tx) error {
		if already = tx.state().Stopped && tx.tip().Session.Stopped; tx.state().Stopped {
			return nil
		}
		if err := tx.catchUp(ctx, "the session was stopped"); err != nil {
			return err
		}
		if err := tx.commit(ctx); err != nil {
			return err
		}
		return tx.addMeta(journal.Meta{Stopped: new(true)})
	})
	if err != nil {
		return err
	}
	if !already {
		s.store.awaitPublisher()
		if err := s.quietSnapshot(ctx, snapshot.End); err != nil {
			return err
		}
		s.runHooks(SessionEnd)
		s.evaluate()
	}
	return s.chargeParent(ctx)
}

// quietSnapshot takes the snapshot of a start or end that has been announced already.
func (s *Session) quietSnapshot(ctx context.Context, kind snapshot.Kind) error {
	return s.write(ctx, access{files: true, quiet: true}, func(tx *Tx) error {
		_, err := tx.Snapshot(ctx, snapshot.Facts{Kind: kind})
		return err
	})
}
