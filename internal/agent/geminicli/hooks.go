package geminicli

import (
	"cmp"
	"path/filepath"

	"github.com/sessgit/sessgit/internal/agent"
)

// Hooks implements [agent.Adapter].
func (a Adapter) Hooks(env agent.Env, dir string) agent.Hooks {
	settings := agent.Settings{Agent: a.Name(), Named: true}
	for _, name := range []string{"SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"} {
		settings.Events = append(settings.Events, agent.HookEvent{Name: name, Timeout: int(agent.HookLimit.Milliseconds())})
	}
	if dir == "" {
		return agent.Hooks{Path: filepath.Join(home(env), "settings.json"), Root: filepath.Dir(home(env)), Editor: settings}
	}
	return agent.Hooks{
		Path: filepath.Join(dir, ".gemini", "settings.json"), Root: dir, Editor: settings,
		Approval: "Gemini CLI runs a project's hooks once you have told it to trust the folder; --skip-trust is not enough.",
	}
}

func kindOf(event string) agent.EventKind {
	switch event {
	case "SessionStart":
		return agent.SessionStart
	case "BeforeAgent":
		return agent.Prompt
	case "AfterTool":
		return agent.AfterTool
	case "AfterAgent":
		return agent.TurnEnd
	case "SessionEnd":
		return agent.SessionEnd
	}
	return agent.Other
}

// ParseHook implements [agent.Adapter].
func (a Adapter) ParseHook(env agent.Env, payload []byte) (agent.Event, error) {
	e, p, err := agent.ParseEvent(a.Name(), payload, kindOf)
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
