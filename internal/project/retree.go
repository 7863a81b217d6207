package project

import (
	"encoding/json"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
)

// Retree points the log at the trees that snapshots have after a rewrite, given by
// snapshot id. The caller holds the store lock alone.
func (w Workspace) Retree(trees map[string]repo.ID) error {
	captures, err := w.ReadLog(time.Time{})
	if err != nil {
		return err
	}
	var log []byte
	for _, c := range captures {
		if tree, ok := trees[c.Snapshot]; ok {
			c.Tree = tree
		}
		line, err := json.Marshal(c)
		if err != nil {
			return err
		}
		log = append(append(log, '\n'), line...)
	}
	if log == nil {
		return nil
	}
	return disk.WriteFile(w.path("log"), log, 0o600)
}
