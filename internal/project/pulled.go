package project

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
)

func pulledFile(store layout.Store, session string) string {
	return filepath.Join(store.Live(session), "pulled")
}

// MarkPulled notes that some of a session's history comes from elsewhere.
func MarkPulled(store layout.Store, session string) error {
	return writeValue(pulledFile(store, session), "yes")
}

// Pulled reports whether some of a session's history came from elsewhere.
func Pulled(store layout.Store, session string) bool {
	return session != "" && readValue(pulledFile(store, session)) != ""
}

// Awaited reports whether a session was pulled, and no folder has its files yet.
func Awaited(store layout.Store, session string) bool {
	_, bound := Of(store, session)
	return !bound && Pulled(store, session)
}

// Unbind leaves a session without a workspace.
func Unbind(store layout.Store, session string) error {
	if err := disk.Remove(bindingFile(store, session)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return disk.SyncDir(store.Live(session))
}
