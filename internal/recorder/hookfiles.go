package recorder

import (
	"context"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/usergit"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

func (h Hook) installer() install.Installer {
	return install.Installer{Env: h.Env, Program: install.Program()}
}

// reinstall puts back the project's hooks if the running turn has deleted their file,
// as git clean does. Some agents reload their settings at once, so the command
// that most needs undoing would otherwise be the last one recorded.
func (h Hook) reinstall(ctx context.Context, store layout.Store, j job) error {
	path := h.Adapter.Hooks(h.Env, j.Root).Path
	if j.Event.Kind != agent.AfterTool || h.IfEnabled || exists(path) {
		return nil
	}
	from, _ := sourceOf(store, j.native().boundIn(store)) // Without it, no hooks are known to have been there.
	if !from.Hooked || !exists(j.Root) {
		return nil
	}
	recording, err := project.RecordingAt(store, j.Root)
	if err != nil || recording.Choice != project.On || recording.By.Root != j.Root {
		return err
	}
	installer := h.installer()
	profile := installer.Profile(h.Adapter)
	if recording.User != nil && !recording.User.Awaits(profile.Agent) && installer.Reach(profile) != agent.Nowhere {
		return nil // The user's hooks go on recording.
	}
	// A file in its place would make git stash pop fail.
	if usergit.Find(j.Root).Stashed(ctx, path) {
		return nil
	}
	_, err = installer.AddMissing([]project.Profile{profile}, j.Root)
	return err
}

// retire takes the project's old hooks out, now that the user's are seen to run.
func (h Hook) retire(ctx context.Context, dir layout.Store, j job) error {
	if kind := j.Event.Kind; kind != agent.SessionStart && kind != agent.TurnEnd && kind != agent.SessionEnd {
		return nil
	}
	// Global hooks cannot be told from the project's, and show nothing.
	if !h.IfEnabled {
		return nil
	}
	place, err := project.Lookup(dir, j.Root)
	if err != nil {
		return err
	}
	if removed, err := h.installer().Retire(ctx, h.Adapter, place); !removed || err != nil {
		return err
	}
	if j.Event.Kind != agent.TurnEnd {
		return nil // The next turn's start records it, with any edits of the user's.
	}
	store, err := h.Open(string(dir))
	if err != nil {
		return err
	}
	s, err := (&Recorder{Store: store}).bound(ctx, j.native())
	if s == nil || err != nil {
		return err
	}
	return RecordHookFiles(ctx, s, "Remove sessgit's hooks from the project")
}

// RecordHookFiles keeps the next resume from taking a change to the project's hooks
// for work that it must protect.
func RecordHookFiles(ctx context.Context, s *session.Session, description string) error {
	return s.Record(ctx, func(tx *session.Tx) error {
		changed, err := tx.Changed(ctx)
		if changed && err == nil {
			_, err = tx.Snapshot(ctx, snapshot.Facts{Kind: snapshot.Edit, Description: description})
		}
		return err
	})
}
