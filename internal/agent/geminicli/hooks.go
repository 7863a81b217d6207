package geminicli

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
)

// Hooks implements [agent.Adapter].
func (a Adapter) Hooks(env agent.Env, dir string) agent.Hooks {
	settings := agent.Settings{Agent: a.Name(), Events: events(), Unit: time.Millisecond, Named: true}
	if dir == "" {
		return agent.Hooks{Path: filepath.Join(home(env), "settings.json"), Root: filepath.Dir(home(env)), Editor: settings}
	}
	return agent.Hooks{
		Path: filepath.Join(dir, ".gemini", "settings.json"), Root: dir, Editor: settings,
		Approval: "Gemini CLI runs a project's hooks once you have told it to trust the folder; --skip-trust is not enough.",
	}
}

func events() []agent.HookEvent {
	return []agent.HookEvent{
		{Name: "SessionStart", Kind: agent.SessionStart},
		{Name: "BeforeAgent", Kind: agent.Prompt},
		{Name: "AfterTool", Kind: agent.AfterTool},
		{Name: "AfterAgent", Kind: agent.TurnEnd},
		{Name: "SessionEnd", Kind: agent.SessionEnd},
	}
}

// ParseHook implements [agent.Adapter].
func (a Adapter) ParseHook(env agent.Env, payload []byte) (agent.Event, error) {
	e, p, err := agent.ParseEvent(a.Name(), payload, events())
	if err != nil {
		return e, err
	}
	e.Dir = cmp.Or(e.Dir, env.Var("GEMINI_PROJECT_DIR"))
	if reply := p.Str("prompt_response"); reply != "[no response text]" {
		e.Reply = reply
	}
	if e.Kind == agent.SessionStart && e.Reason == "resume" {
		e.Transcript = "" // it names a stub that is deleted again
	}
	return e, nil
}
