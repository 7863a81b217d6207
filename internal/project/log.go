package project

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Capture is one line of a workspace's log: a snapshot that looked at its files.
// The paths that it recorded first are those in which its tree differs from the
// previous line's.
type Capture struct {
	At time.Time `json:"at"`
	snapshot.Origin
	Kind snapshot.Kind `json:"kind"`
	Tree repo.ID       `json:"tree"`
}

// Note adds a snapshot to the log. The caller holds the workspace lock.
func (w Workspace) Note(snap snapshot.Snapshot) error {
	line, err := json.Marshal(Capture{At: time.Now().UTC(), Origin: snap.Origin(), Kind: snap.Kind, Tree: snap.Files.Tree})
	if err != nil {
		return err
	}
	f, err := disk.OpenFile(w.path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	// The log is not synced. With the line break first, a torn line spoils no other.
	_, err = f.Write(append([]byte{'\n'}, line...))
	return err
}

// CapturesSince is [Workspace.ReadLog] for a caller to whom the log is only a hint.
func (w Workspace) CapturesSince(since time.Time) []Capture {
	log, _ := w.ReadLog(since) // The next snapshot warns of a log that cannot be opened.
	return log
}

// ReadLog returns the log from the last capture before a time on, oldest first. It
// reads only that much of it.
func (w Workspace) ReadLog(since time.Time) ([]Capture, error) {
	f, err := os.Open(w.path("log"))
	if disk.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	for window := int64(1 << 10); ; window *= 8 {
		tail := make([]byte, min(window, info.Size()))
		if _, err := f.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
			return nil, err
		}
		if found, whole := parseBackTo(tail, since); whole || window >= info.Size() {
			slices.Reverse(found)
			return found, nil
		}
	}
}

func parseBackTo(tail []byte, since time.Time) (found []Capture, reached bool) {
	for _, line := range slices.Backward(bytes.Split(tail, []byte{'\n'})) {
		var c Capture
		if json.Unmarshal(line, &c) != nil {
			continue
		}
		found = append(found, c)
		if c.At.Before(since) {
			return found, true
		}
	}
	return found, false
}
