package project

import (
	"encoding/json"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/snapshot"
)

// Intent is a restore that has begun to change files. It is synced before the
// first change and outdated by the restore's commit, so while it counts, the files
// may disagree with the conversation.
type Intent struct {
	After    snapshot.Origin   `json:"after"` // the tip when it began
	Restored snapshot.Restored `json:"restored"`
	Finish   string            `json:"finish"` // the command that finishes it
}

const intentFile = "restore.json"

// Intend notes a restore that is about to begin.
func (w Workspace) Intend(intent Intent) error {
	data, err := json.Marshal(intent)
	if err != nil {
		return err
	}
	return writeValue(w.path(intentFile), string(data))
}

// Interrupted returns the restore that was cut off after tip, if there is one.
func (w Workspace) Interrupted(tip snapshot.Snapshot) (Intent, bool) {
	var intent Intent
	err := json.Unmarshal([]byte(readValue(w.path(intentFile))), &intent)
	return intent, err == nil && intent.After.Snapshot == tip.ID
}

// ClearIntent tidies up after a restore's commit.
func (w Workspace) ClearIntent() { _ = disk.Remove(w.path(intentFile)) }
