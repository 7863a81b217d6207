package recorder

import (
	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/install"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
)

// reinstall puts back the project's hooks if the running turn has deleted their file,
// as git clean does. Some agents reload their settings at once, so the command
// that most needs undoing would otherwise be the last one recorded.
func (h Hook) reinstall(store layout.Store, j job) error {
	if j.Event.Kind != agent.AfterTool || exists(h.Adapter.Hooks(h.Env, j.Root).Path) {
		return nil
	}
	from, _ := sourceOf(store, j.native().boundIn(store)) // Without it, no hooks are known to have been there.
	if !from.Hooked || !exists(j.Root) {
		return nil
	}
	if optedIn, err := project.OptedIn(store, j.Root); !optedIn {
		return err
	}
	_, err := install.Installer{Env: h.Env, Program: install.Program()}.Ensure([]agent.Adapter{h.Adapter}, store, j.Root)
	return err
}
