package codex

import (
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// shortLimit is the most that Codex allows a hook when the user is leaving.
const shortLimit = 3 * time.Second

// Hooks implements [agent.Adapter].
func (a Adapter) Hooks(env agent.Env, dir string) agent.Hooks {
	settings := agent.Settings{Agent: a.Name(), Events: events(), Unit: time.Second}
	const review = `choose "Trust all and continue" when it asks you to review its hooks.`
	if dir == "" {
		return agent.Hooks{
			Path: filepath.Join(home(env), "hooks.json"), Root: filepath.Dir(home(env)), Editor: settings,
			Approval: "Codex silently skips new hooks: start it and " + review,
		}
	}
	return agent.Hooks{
		Path: filepath.Join(dir, ".codex", "hooks.json"), Root: dir, Editor: settings,
		Approval: "Codex silently skips new hooks: start it here, trust the folder, and " + review,
	}
}

func events() []agent.HookEvent {
	return []agent.HookEvent{
		{Name: "SessionStart", Kind: agent.SessionStart},
		{Name: "UserPromptSubmit", Kind: agent.Prompt},
		{Name: "PostToolUse", Kind: agent.AfterTool},
		{Name: "Stop", Kind: agent.TurnEnd},
		{Name: "Interrupt", Kind: agent.TurnEnd, Limit: shortLimit},
		{Name: "SessionEnd", Kind: agent.SessionEnd, Limit: shortLimit},
	}
}

// ParseHook implements [agent.Adapter].
func (a Adapter) ParseHook(_ agent.Env, payload []byte) (agent.Event, error) {
	e, p, err := agent.ParseEvent(a.Name(), payload, events())
	if err != nil {
		return e, err
	}
	e.Prompt = typed(journal.Message{Text: e.Prompt}).Text
	e.Cleared = e.Kind == agent.SessionStart && e.Reason == "clear"
	e.PromptID, e.Reply = p.Str("turn_id"), p.Str("last_assistant_message")
	switch {
	case e.Name == "Interrupt":
		e.Status = journal.Interrupted
	case e.Kind == agent.SessionStart && e.Reason == "compact":
		e.Kind = agent.Other
	}
	return e, nil
}
