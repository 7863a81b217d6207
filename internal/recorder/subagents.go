package recorder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// recordSubagents stores the subagents that an event shows to have finished.
// began is the start of the session's latest turn.
func (r *Recorder) recordSubagents(ctx context.Context, s *session.Session, j job, began time.Time) error {
	child := importing{parent: s.ID(), live: true}
	switch e := j.Event; {
	case e.Kind == agent.SubagentEnd && e.SubagentTranscript != "":
		awaitSubagent(j)
		_, _, err := r.importFile(ctx, File{Path: e.SubagentTranscript, Adapter: j.adapter, Found: true}, child)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	case e.Kind == agent.SessionEnd:
		began = time.Time{}
	case e.Kind != agent.TurnEnd || e.Background:
		return nil
	}
	t, err := j.open()
	if t == nil || err != nil {
		return err
	}
	defer t.Close()
	_, err = r.importSubagents(ctx, j.adapter, t, child, began)
	return err
}

// awaitSubagent gives a subagent a moment to write the reply that it has announced.
// A transcript that cannot be read is for the import to report.
func awaitSubagent(j job) {
	j.Event.Transcript = j.Event.SubagentTranscript
	for deadline := time.Now().Add(j.wait); j.Event.AwaitReply && time.Now().Before(deadline); time.Sleep(replyPoll) {
		t, err := j.open()
		if t == nil || err != nil {
			return
		}
		all, err := previewOf(t, agent.Cursor{}, agent.Options{Live: true}, j.Event)
		closeTranscript(t)
		if err != nil || all.status != journal.Incomplete {
			return
		}
	}
}

// importSubagents imports those of t's subagents that have written since a time.
// Each is a session of its own, so one that fails does not stop the rest.
func (r *Recorder) importSubagents(ctx context.Context, a agent.Adapter, t *agent.Transcript, child importing, since time.Time) (changed bool, err error) {
	paths, err := t.Subagents()
	for _, path := range paths {
		info, statErr := os.Stat(path)
		if errors.Is(statErr, fs.ErrNotExist) || statErr == nil && info.ModTime().Before(since.Truncate(time.Second)) {
			continue
		}
		_, added, importErr := r.importFile(ctx, File{Path: path, Adapter: a, Found: true}, child)
		changed, err = changed || added, errors.Join(err, importErr)
	}
	return changed, err
}
