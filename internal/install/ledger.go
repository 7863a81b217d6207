package install

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
)

// ledgerName is that of the ledger's file and lock in the data folder.
const ledgerName = ".user-hooks"

// ledger is what disable could not find by itself.
type ledger struct {
	Profiles []project.Profile `json:"profiles,omitempty"` // with hooks, other than the default ones
	Stores   []string          `json:"stores,omitempty"`   // with enabled projects, outside the data folder
}

func readLedger() (ledger, error) {
	data, err := project.DataDir()
	if err != nil {
		return ledger{}, err
	}
	path := filepath.Join(data, ledgerName+".json")
	text, err := disk.ReadIfExists(path)
	var l ledger
	if err != nil || len(text) == 0 {
		return l, err
	}
	if err := json.Unmarshal(text, &l); err != nil {
		return ledger{}, fmt.Errorf("%s is damaged (%w): delete it, and run sessgit enable again", path, err)
	}
	return l, nil
}

func changeLedger(ctx context.Context, change func(*ledger)) error {
	data, err := project.DataDir()
	if err != nil {
		return err
	}
	lock, err := disk.Acquire(ctx, filepath.Join(data, ledgerName+".lock"), disk.Exclusive, layout.LockWait)
	if err != nil {
		return err
	}
	defer lock.Release()
	l, err := readLedger()
	if err != nil {
		return err
	}
	change(&l)
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return disk.WriteIfChanged(filepath.Join(data, ledgerName+".json"), text)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
