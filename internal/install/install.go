// Package install puts sessgit's hooks into agents' settings, and takes them out.
package install

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/registry"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/usergit"
	"github.com/sessgit/sessgit/internal/writepath"
	"github.com/sessgit/sessgit/session"
)

// Global stands for the user's own settings where a project's folder is asked for.
const Global = ""

// Installer edits the settings of one user.
type Installer struct {
	Env     agent.Env
	Program string // the sessgit that hooks run
}

// Hooks describes sessgit's hooks in one settings file.
type Hooks struct {
	Agent    string `json:"agent"`
	Path     string `json:"path"`
	Changed  bool   `json:"changed"`
	Approval string `json:"approval,omitempty"` // what the user must still do
}

// System returns the installer for this process's user and program.
func System() (Installer, error) {
	env, err := agent.SystemEnv()
	if err != nil {
		return Installer{}, err
	}
	return Installer{Env: env, Program: Program()}, nil
}

// Program is the path by which hooks can run this sessgit.
func Program() string {
	program, err := os.Executable()
	if err != nil {
		return "sessgit"
	}
	// A package manager's link outlasts the version that it points at.
	if link, err := exec.LookPath("sessgit"); err == nil && project.RealPath(link) == project.RealPath(program) {
		return link
	}
	return program
}

// Agents lists the agents that the user has.
func (i Installer) Agents() []agent.Adapter {
	return slices.DeleteFunc(registry.All(), func(a agent.Adapter) bool { return !a.Installed(i.Env) })
}

// Present lists the agents whose settings in dir have the hooks.
func (i Installer) Present(dir string) []agent.Adapter {
	return slices.DeleteFunc(registry.All(), func(a agent.Adapter) bool { return !i.has(a, dir) })
}

func (i Installer) has(a agent.Adapter, dir string) bool {
	installed, _ := a.Hooks(i.Env, dir).Installed() // An agent runs no hook from a file that it cannot read.
	return installed
}

// Add installs hooks in dir. One agent's bad settings do not stop the others'.
func (i Installer) Add(adapters []agent.Adapter, dir string) (done []Hooks, err error) {
	for _, a := range adapters {
		h := a.Hooks(i.Env, dir)
		changed, installErr := h.Install(agent.Command{Program: i.Program})
		err = cmp.Or(err, installErr)
		if installErr == nil {
			done = append(done, Hooks{Agent: a.Name(), Path: h.Path, Changed: changed, Approval: h.Approval})
		}
	}
	return done, err
}

// Remove takes every agent's hooks out of dir, and lists those that it found.
func (i Installer) Remove(dir string) (done []Hooks, err error) {
	for _, a := range registry.All() {
		h := a.Hooks(i.Env, dir)
		changed, removeErr := h.Remove()
		err = cmp.Or(err, removeErr)
		if changed && removeErr == nil {
			done = append(done, Hooks{Agent: a.Name(), Path: h.Path, Changed: true})
		}
	}
	return done, err
}

// RemoveAll takes the hooks out of the user's settings and of every folder that has recorded.
func (i Installer) RemoveAll(stores []string) ([]Hooks, error) {
	done, err := i.Remove(Global)
	for _, store := range stores {
		// One folder that fails does not keep the hooks in the others.
		places, listErr := project.Workspaces(layout.Store(store))
		err = cmp.Or(err, listErr)
		for _, place := range places {
			removed, removeErr := i.Remove(place.Root)
			if removeErr == nil {
				removeErr = place.ForgetOptIn()
			}
			done, err = append(done, removed...), cmp.Or(err, removeErr)
		}
	}
	return done, err
}

// Ensure makes the agents record in a folder whose files were just written. It
// adds only the hooks that are missing, and none where the user has opted out.
func (i Installer) Ensure(adapters []agent.Adapter, store layout.Store, root string) ([]Hooks, error) {
	if optedOut, err := project.OptedOut(store, root); optedOut || err != nil {
		return nil, err
	}
	place, err := project.Lookup(store, root)
	if err != nil {
		return nil, err
	}
	if place.Exists() && len(adapters) > 0 {
		if err := place.SetOptedOut(false); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	return i.Add(slices.DeleteFunc(slices.Clone(adapters), func(a agent.Adapter) bool {
		if seen[a.Name()] {
			return true
		}
		seen[a.Name()] = true
		// The files may have come from anyone, so no link in them is followed out of the folder.
		outside := !agent.Within(root, project.RealPath(a.Hooks(i.Env, root).Path))
		return outside || i.has(a, root) || i.has(a, Global)
	}), root)
}

// Choose notes whether hooks are to record at root, creating the store if needed.
func Choose(ctx context.Context, store *session.Store, root string, record bool) error {
	if err := project.CheckRoot(root, store.Dir()); err != nil {
		return err
	}
	if _, err := writepath.Of(store).Init(); err != nil {
		return err
	}
	place, err := project.Register(ctx, layout.Store(store.Dir()), root)
	if err != nil {
		return err
	}
	return place.SetOptedOut(!record)
}

// Reaches reports whether hooks in the user's own settings would record at root:
// it is a git repository, or has been recorded before.
func Reaches(store layout.Store, root string) (bool, error) {
	if project.CheckRoot(root, string(store)) != nil {
		return false, nil
	}
	if _, err := os.Lstat(filepath.Join(root, ".sessgit")); err == nil {
		return true, nil
	}
	if marked, _ := usergit.Marked(root); marked {
		return true, nil
	}
	place, err := project.Lookup(store, root)
	return place.Exists(), err
}

// Revert takes out the hooks that [Installer.Add] has just put in dir.
func (i Installer) Revert(added []Hooks, dir string) (err error) {
	for _, a := range registry.All() {
		if slices.ContainsFunc(added, func(h Hooks) bool { return h.Changed && h.Agent == a.Name() }) {
			_, removeErr := a.Hooks(i.Env, dir).Remove()
			err = cmp.Or(err, removeErr)
		}
	}
	return err
}
