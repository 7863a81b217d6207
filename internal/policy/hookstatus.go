package policy

import (
	"slices"

	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
)

// HookStatus tells of the agents' hooks in a workspace.
type HookStatus struct {
	Agents   []string `json:"agents"` // those that record here
	OptedOut bool     `json:"opted_out"`
	recorder.Health
}

// HookStatus finds which agents record in the workspace, and how well.
func (r *Request) HookStatus() (HookStatus, error) {
	hooks := HookStatus{Agents: []string{}}
	installer, err := install.System()
	if err != nil {
		return hooks, nil // Without a home folder there are no agents.
	}
	root, err := r.Root()
	if err != nil {
		return hooks, err
	}
	store, err := r.Store()
	if err != nil {
		return hooks, err
	}
	dir := r.dir()
	hooks.Health = recorder.HealthOf(installer.Env, root)
	hooks.OptedOut, err = project.OptedOut(dir, root)
	if err != nil || hooks.OptedOut || project.CheckRoot(root, store.Dir()) != nil {
		return hooks, err
	}
	present := installer.Present(root)
	if reaches, err := install.Reaches(dir, root); err != nil {
		return hooks, err
	} else if reaches {
		present = append(present, installer.Present(install.Global)...)
	}
	for _, a := range present {
		hooks.Agents = append(hooks.Agents, a.Name())
	}
	slices.Sort(hooks.Agents)
	hooks.Agents = slices.Compact(hooks.Agents)
	return hooks, nil
}
