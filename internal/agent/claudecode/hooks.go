package claudecode

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// Hooks implements [agent.Adapter]. A project's go in its local settings, which
// are not meant to be committed and also count when Claude Code starts in a subfolder.
func (a Adapter) Hooks(env agent.Env, dir string) agent.Hooks {
	settings := agent.Settings{Agent: a.Name(), Events: events(), Unit: time.Second}
	h := agent.Hooks{
		Path:     filepath.Join(dir, ".claude", "settings.local.json"),
		Root:     dir,
		Editor:   settings,
		Approval: "Claude Code runs no hook in a folder until you have told it to trust that folder.",
	}
	if dir == "" {
		h.Path, h.Root = filepath.Join(home(env), "settings.json"), filepath.Dir(home(env))
	}
	return h
}

func events() []agent.HookEvent {
	return []agent.HookEvent{
		{Name: "SessionStart", Kind: agent.SessionStart},
		{Name: "UserPromptSubmit", Kind: agent.Prompt},
		{Name: "PostToolUse", Kind: agent.AfterTool},
		{Name: "PostToolUseFailure", Kind: agent.AfterTool},
		{Name: "Stop", Kind: agent.TurnEnd},
		{Name: "StopFailure", Kind: agent.TurnEnd},
		{Name: "SubagentStop", Kind: agent.SubagentEnd},
		{Name: "SessionEnd", Kind: agent.SessionEnd},
	}
}

// ParseHook implements [agent.Adapter].
func (a Adapter) ParseHook(env agent.Env, payload []byte) (agent.Event, error) {
	e, p, err := agent.ParseEvent(a.Name(), payload, events())
	if err != nil {
		return e, err
	}
	e.Dir = cmp.Or(env.Var("CLAUDE_PROJECT_DIR"), e.Dir)
	e.PromptID = p.Str("prompt_id")
	e.Injected = agent.HasAnyPrefix(e.Prompt, "<task-notification>")
	e.Reply = p.Str("last_assistant_message")
	e.AwaitReply = e.Reply != ""
	e.Prompt = typed(journal.Message{Text: e.Prompt}).Text
	// A background shell, such as a server, runs for hours: the user edits meanwhile.
	e.Background = e.Kind == agent.TurnEnd && p.Get("background_tasks").Get(`#(type!="shell")`).Exists()
	e.Subagent, e.SubagentTranscript = p.Str("agent_id"), p.Str("agent_transcript_path")
	switch {
	case e.Name == "StopFailure":
		e.Status, e.Error = journal.Failed, cmp.Or(e.Reply, p.Str("error"))
		e.Reply, e.AwaitReply = "", false
	case e.Kind == agent.SessionStart && e.Reason == "compact",
		e.Kind == agent.SubagentEnd && p.Has("agent_type") && p.Str("agent_type") == "":
		// Compaction fires both, even in the middle of a turn.
		e.Kind, e.Reply, e.AwaitReply, e.Subagent, e.SubagentTranscript = agent.Other, "", false, "", ""
	}
	return e, nil
}
