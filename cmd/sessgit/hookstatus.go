package main

import (
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/internal/recorder"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
)

// hooksJSON is the part of the status that tells of agents' hooks.
type hooksJSON struct {
	Agents   []string `json:"agents"` // those that record here
	OptedOut bool     `json:"opted_out"`
	recorder.Health
}

func hooksOf(store *session.Store, root string) (hooksJSON, error) {
	hooks := hooksJSON{Agents: []string{}}
	installer, err := install.System()
	if err != nil {
		return hooks, nil // Without a home folder there are no agents.
	}
	dir := layout.Store(store.Dir())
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
	hooks.Agents = orEmpty(slices.Compact(slices.Sorted(slices.Values(hooks.Agents))))
	return hooks, nil
}

func (o *output) printHookStatus(hooks hooksJSON) {
	switch {
	case hooks.OptedOut:
		o.field("Agents", "not recorded here since sessgit disable")
	case len(hooks.Agents) == 0:
		o.field("Agents", "none has hooks here: see sessgit enable")
	default:
		o.field("Agents", strings.Join(hooks.Agents, ", "))
	}
	if f := hooks.Failure; f != nil {
		o.field("", o.style.Red("a hook of "+term.Line(f.Agent, 0)+" failed "+ago(f.At)+": "+term.Line(f.Message, 0)))
		o.field("", "the next one that works catches up")
	}
	if hooks.StepsOff {
		o.field("", o.style.Yellow("steps are off, as one took longer than sessgit.hookBudget")+": turns are still recorded")
	}
	for _, p := range hooks.Problems {
		o.field("", o.style.Yellow(term.Line(p.String(), 0)))
	}
}
