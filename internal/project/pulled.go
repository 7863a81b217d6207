package project

import (
	"os"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/snapshot"
)

func pulledFile(store layout.Store, session string) string {
	return filepath.Join(store.Live(session), "pulled")
}

// MarkPulled notes that some of a session's history comes from elsewhere.
func MarkPulled(store layout.Store, session string) error {
	return writeValue(pulledFile(store, session), "yes")
}

// Pulled reports whether some of a session's history came from elsewhere.
func Pulled(store layout.Store, session string) (bool, error) {
	if session == "" {
		return false, nil
	}
	mark, err := readValue(pulledFile(store, session))
	return mark != "", err
}

// Awaited reports whether a session was pulled, and has not been resumed in a folder since.
func Awaited(store layout.Store, session string) (bool, error) {
	if bound, err := Of(store, session); err != nil || bound.Exists() {
		return false, err
	}
	return Pulled(store, session)
}

// FilesAwaited reports whether the session with this tip is awaited, and brought files.
func FilesAwaited(store layout.Store, tip snapshot.Snapshot) (bool, error) {
	if tip.Files.IsZero() {
		return false, nil
	}
	return Awaited(store, tip.Session.ID)
}

// Unbind leaves a session without a workspace.
func Unbind(store layout.Store, session string) error {
	if _, err := os.Lstat(bindingFile(store, session)); disk.IsMissing(err) {
		return nil
	}
	if err := disk.Remove(bindingFile(store, session)); err != nil {
		return err
	}
	return disk.SyncDir(store.Live(session))
}
