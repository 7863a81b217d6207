package install

import (
	"context"
	"slices"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
)

// Source is how a folder is recorded, as read before a command changes its files.
type Source struct {
	project.Recording
	own []agent.Adapter // with hooks in its own settings
}

// SourceAt reads how the folder at root is recorded.
func (i Installer) SourceAt(store layout.Store, root string) (Source, error) {
	r, err := project.RecordingAt(store, root)
	return Source{r, i.Present(root)}, err
}

// Carry has a workspace whose files were just written recorded as its source is, and
// for the profiles in more too. It adds only the hooks that are missing, and none where
// the user has opted out.
func (i Installer) Carry(ctx context.Context, from Source, w project.Workspace, more []project.Profile) ([]Hooks, error) {
	here, err := project.RecordingAt(w.Store, w.Root)
	if err != nil || here.Choice == project.Off {
		return nil, err
	}
	lacking := slices.DeleteFunc(slices.Clone(more), func(p project.Profile) bool { return i.Reach(p) != agent.Nowhere })
	switch {
	case here.User != nil:
	case from.User != nil:
		err = w.Follow(from.By)
	case len(from.own) == 0 && len(more) == 0:
		return nil, nil
	case len(from.own) > 0 || from.Choice == project.On || here.Choice == project.On:
		if err := w.Choose(project.On); err != nil {
			return nil, err
		}
		return i.AddMissing(slices.Concat(i.Profiles(from.own), more), w.Root)
	case !slices.ContainsFunc(more, func(p project.Profile) bool { return i.Reach(p) != agent.Everywhere }):
		return nil, nil // Global hooks record every folder that has recorded before.
	default:
		err = i.Rely(ctx, w, nil)
	}
	if err != nil {
		return nil, err
	}
	return i.AddToUser(ctx, lacking, agent.WhereEnabled)
}
