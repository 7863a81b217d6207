package policy

import (
	"os"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/gc"
	"github.com/sessgit/sessgit/internal/project"
)

// NamedStore returns the folder of the store that the user means: a path from here
// comes before the name of one in the data folder.
func NamedStore(name string) (string, error) {
	if _, err := os.Lstat(name); err == nil || filepath.Base(name) != name {
		return name, nil
	}
	if _, err := project.DataDir(); err != nil {
		return name, nil // A path needs no data folder.
	}
	dirs, err := project.Stores()
	for _, dir := range dirs {
		if filepath.Base(dir) == name {
			return dir, nil
		}
	}
	return name, err
}

// IdleStores finds the named stores, each once, and refuses one in which a turn is running.
func IdleStores(names []string) (stores []gc.Store, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		s, err := gc.FindStore(name)
		if err == nil {
			err = s.CheckIdle()
		}
		if err != nil {
			return nil, err
		}
		if !seen[s.Path] {
			seen[s.Path], stores = true, append(stores, s)
		}
	}
	return stores, nil
}
