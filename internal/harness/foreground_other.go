//go:build !unix

package harness

// inForeground is true because a console sends its Ctrl-C to every process on it.
func inForeground() bool { return true }
