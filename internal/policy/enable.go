package policy

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// Enabled is a folder in which agents are recorded.
type Enabled struct {
	Root  string
	Hooks []install.Hooks   // empty if it failed; otherwise it is to be shown, also beside an error
	First snapshot.Snapshot // has the files that the hooks build on
}

// Enable puts the agents' hooks in the workspace, and does the slow first capture.
func (r *Request) Enable(installer install.Installer, adapters []agent.Adapter) (Enabled, error) {
	root, err := r.Root()
	if err != nil {
		return Enabled{}, err
	}
	store, err := r.Store()
	if err != nil {
		return Enabled{}, err
	}
	if err := install.Choose(r.ctx, store, root, true); err != nil {
		return Enabled{}, err
	}
	if err := recorder.ResetHealth(installer.Env, root); err != nil {
		return Enabled{}, err
	}
	if named := r.options.StoreDir; named != "" && named != os.Getenv("SESSGIT_DIR") {
		r.options.Warn("hooks take no flags: set SESSGIT_DIR to %s where the agent runs", store.Dir())
	}
	// The hooks come first, so that they are among the files and are no edit of the user's.
	hooks, hooksErr := installer.Add(adapters, root)
	if len(hooks) == 0 {
		return Enabled{}, hooksErr
	}
	first, err := r.firstCapture()
	if err != nil {
		// A workspace that cannot be captured would make every hook fail.
		revertErr := installer.Revert(hooks, root)
		return Enabled{}, errors.Join(err, revertErr)
	}
	return Enabled{Root: root, Hooks: hooks, First: first}, hooksErr
}

// firstCapture returns a snapshot of this folder's files, which it takes unless there is one.
func (r *Request) firstCapture() (snapshot.Snapshot, error) {
	place, err := r.Place()
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	current, err := place.Current()
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	snapshots, err := r.Snapshots()
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	tip, _ := snapshots.Tip(current) // With none that can be read, a new session is started.
	awaited, err := project.FilesAwaited(r.dir(), tip)
	if err != nil {
		return tip, err
	}
	log, err := place.ReadLog(time.Now())
	if err != nil {
		return tip, err
	}
	onlyPulled := awaited && len(log) == 0
	if !tip.Files.IsZero() && !onlyPulled {
		return tip, nil
	}
	s, err := r.Create(session.Options{})
	if err != nil {
		return tip, err
	}
	if onlyPulled { // It stays the one to resume.
		if err := place.SetCurrent(current); err != nil {
			return tip, err
		}
	}
	return snapshots.Tip(s.ID())
}

// Disable takes the hooks out of the workspace. It also returns the workspace's root
// if hooks in the user's own settings had to be told to leave it out.
func (r *Request) Disable(installer install.Installer) (removed []install.Hooks, optedOut string, err error) {
	root, err := r.Root()
	if err != nil {
		return nil, "", err
	}
	store, err := r.Store()
	if err != nil {
		return nil, "", err
	}
	// In the home folder, a project's settings would be the user's own.
	if err := project.CheckRoot(root, store.Dir()); err != nil {
		return nil, "", err
	}
	removed, removeErr := installer.Remove(root) // Opting out also stops a hook that stays.
	reaches, err := install.Reaches(r.dir(), root)
	if err != nil || !reaches {
		return removed, "", cmp.Or(err, removeErr)
	}
	if err := install.Choose(r.ctx, store, root, false); err != nil {
		return removed, "", err
	}
	return removed, root, removeErr
}

// DisableAll takes the hooks out of every place that is known to have them.
func (r *Request) DisableAll(installer install.Installer) ([]install.Hooks, error) {
	stores, listErr := project.Stores() // The hooks that can be found still go.
	if named := r.options.StoreDir; named != "" {
		stores = append(stores, named)
	}
	done, err := installer.RemoveAll(stores)
	if root, rootErr := r.Root(); rootErr == nil { // a copy that has never recorded
		here, hereErr := installer.Remove(root)
		done, err = append(done, here...), cmp.Or(err, hereErr)
	}
	return done, cmp.Or(err, listErr)
}
