//go:build !linux

package workspace

// openForWriting cannot tell here.
func (source) openForWriting() bool { return false }
