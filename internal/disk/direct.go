//go:build !faults

package disk

// do carries out a change.
func do(_ change, apply func() error) error { return apply() }

// Finish is the last call of a program, before it exits. It does nothing, except
// in a build with the "faults" tag, which may cut the power there.
func Finish() {}
