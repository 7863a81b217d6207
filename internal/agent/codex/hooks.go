package codex

import (
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// limitOf is at most three seconds where Codex allows no more.
func limitOf(event string) time.Duration {
	if event == "Interrupt" || event == "SessionEnd" {
		return 3 * time.Second
	}
	return agent.HookLimit
}

// Hooks implements [agent.Adapter].
func (a Adapter) Hooks(env agent.Env, dir string) agent.Hooks {
	settings := agent.Settings{Agent: a.Name()}
	for _, name := range []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Interrupt", "SessionEnd"} {
		settings.Events = append(settings.Events, agent.HookEvent{Name: name, Timeout: int(limitOf(name).Seconds())})
	}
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

func kindOf(event string) agent.EventKind {
	switch event {
	case "SessionStart":
		return agent.SessionStart
	case "UserPromptSubmit":
		return agent.Prompt
	case "PostToolUse":
		return agent.AfterTool
	case "Stop", "Interrupt":
		return agent.TurnEnd
	case "SessionEnd":
		return agent.SessionEnd
	}
	return agent.Other
}

// ParseHook implements [agent.Adapter].
func (a Adapter) ParseHook(_ agent.Env, payload []byte) (agent.Event, error) {
	e, p, err := agent.ParseEvent(a.Name(), payload, kindOf)
	if err != nil {
		return e, err
	}
	e.Limit, e.PromptID, e.Reply = limitOf(e.Name), p.Str("turn_id"), p.Str("last_assistant_message")
	switch {
	case e.Name == "Interrupt":
		e.Status = journal.Interrupted
	case e.Kind == agent.SessionStart && e.Reason == "compact":
		e.Kind = agent.Other
	}
	return e, nil
}
