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
func OptedIn(store layout.Store, root string) (bool, error) {
	choice, err := recording(store, root)
	return choice == "on", err
}

// ForgetOptIn takes back [Workspace.SetOptedOut] with false, without opting out.
func (w Workspace) ForgetOptIn() error {
	if choice, err := readValue(w.path(recordingFile)); choice != "on" {
		return err
	}
	return writeValue(w.path(recordingFile), "")
}

// OptedOut reports whether hooks must not record at root. A git worktree in which
// no choice was made follows its main checkout.
func OptedOut(store layout.Store, root string) (bool, error) {
	choice, err := recording(store, root)
	if err == nil && choice == "" {
		if main := mainCheckout(root); main != root {
			choice, err = recording(store, main)
		}
	}
	return choice == "off", err
}

func recording(store layout.Store, root string) (string, error) {
	w, err := Lookup(store, root)
	if !w.Exists() {
		return "", err
	}
	return readValue(w.path(recordingFile))
}
