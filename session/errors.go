package session

import (
	"errors"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Errors to test for with [errors.Is].
var (
	// ErrNotFound is returned for a session, snapshot, input or path that does not
	// exist, and by every handle on a session that was deleted.
	ErrNotFound = snapshot.ErrNotFound
	// ErrExists is returned when a session id or a snapshot name is taken.
	ErrExists = snapshot.ErrExists
	// ErrInvalid is returned for a refused id, entry, batch or option. Nothing was written.
	ErrInvalid = journal.ErrInvalid
	// ErrTurnInFlight is returned when a running turn is in the way. Nothing was written.
	ErrTurnInFlight = errors.New("a turn is in flight")
	// ErrStopped is returned for a turn in a session that was ended and not resumed.
	ErrStopped = errors.New("the session is stopped")
	// ErrConflict is returned, as a [*ConflictError], when going on would endanger work.
	ErrConflict = errors.New("stopped to protect data")
	// ErrTooLarge is returned when a workspace is past a limit on its size.
	ErrTooLarge = workspace.ErrTooLarge
	// ErrDamaged is returned when something stored is missing or corrupt.
	ErrDamaged = repo.ErrDamaged
	// ErrBusy is returned when another process keeps a lock for too long.
	ErrBusy = repo.ErrBusy
)

// ConflictError names the files that made a restore stop. It matches [ErrConflict].
type ConflictError struct {
	Message string
	Paths   []string
}

func (e *ConflictError) Error() string { return e.Message }

// Unwrap returns [ErrConflict].
func (e *ConflictError) Unwrap() error { return ErrConflict }
