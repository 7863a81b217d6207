package project

import (
	"github.com/sessgit/sessgit/internal/layout"
)

// recordingFile says whether agents' hooks record in a workspace. It is in the
// store, so the choice outlasts a git clean, and no cloned project can make it.
const recordingFile = "recording"

// SetOptedOut switches the recording by hooks off here, or on again.
func (w Workspace) SetOptedOut(off bool) error {
	if off {
		return writeValue(w.path(recordingFile), "off")
	}
	return writeValue(w.path(recordingFile), "on")
}

// OptedIn reports whether hooks were put in at root on purpose.
func OptedIn(store layout.Store, root string) bool { return recording(store, root) == "on" }

// ForgetOptIn takes back [Workspace.SetOptedOut] with false, without opting out.
func (w Workspace) ForgetOptIn() error {
	if readValue(w.path(recordingFile)) != "on" {
		return nil
	}
	return writeValue(w.path(recordingFile), "")
}

// OptedOut reports whether hooks must not record at root. A git worktree in which
// no choice was made follows its main checkout.
func OptedOut(store layout.Store, root string) bool {
	choice := recording(store, root)
	if choice == "" {
		if main := mainCheckout(root); main != root {
			choice = recording(store, main)
		}
	}
	return choice == "off"
}

func recording(store layout.Store, root string) string {
	if w, ok := Lookup(store, root); ok {
		return readValue(w.path(recordingFile))
	}
	return ""
}
