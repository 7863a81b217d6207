//go:build !linux

package watch

import "context"

// Supported reports whether this system can run a watcher.
const Supported = false

// Run returns [ErrUnsupported].
func (Site) Run(context.Context, Options) error { return ErrUnsupported }

func (Site) rootID() string { return "" }
