// Package problem makes errors that read as one plain sentence and still match a
// sentinel with errors.Is.
package problem

import (
	"errors"
	"fmt"
)

// ErrVersion is the kind of a store, or a snapshot in one, that a later release wrote.
var ErrVersion = errors.New("unknown format version")

// New returns an error with the formatted text that matches kind. The sentinel's
// own text is left out: the sentence names the thing, the cause and the next step.
func New(kind error, format string, args ...any) error {
	return &kinded{kind: kind, text: fmt.Errorf(format, args...)}
}

type kinded struct{ kind, text error }

func (e *kinded) Error() string   { return e.text.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.text} }
