//go:build !faults

package disk

// do carries out a change.
func do(_ change, apply func() error) error { return apply() }
