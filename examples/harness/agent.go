package main

import (
	"context"
	"encoding/json"
	"os/exec"
	"time"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

const (
	basePrompt    = "You are a coding agent. Use the bash tool to read and change the project."
	summaryPrompt = "Summarise this conversation for someone who must continue the work."
	maxOutput     = 32 << 10
)

// agent keeps no conversation of its own: the session is the only copy.
type agent struct {
	model     model
	session   *session.Session
	compactAt int64
}

// work asks the model and runs its tool calls until it gives a final answer.
func (a agent) work(ctx context.Context, turn *session.Turn) session.Outcome {
	for {
		answer, err := a.step(ctx, turn)
		if err != nil {
			return session.Outcome{Err: err}
		}
		if len(answer.ToolCalls) == 0 {
			return session.Outcome{Reply: answer.Text, Err: a.compact(ctx, turn, *answer.Usage)}
		}
	}
}

func (a agent) step(ctx context.Context, turn *session.Turn) (journal.Message, error) {
	conversation, err := a.session.AgentContext(ctx, basePrompt)
	if err != nil {
		return journal.Message{}, err
	}
	answer, err := a.model.ask(ctx, conversation)
	if err == nil {
		_, err = turn.Append(ctx, journal.NewMessage(answer))
	}
	for _, call := range answer.ToolCalls {
		if err == nil {
			err = a.runTool(ctx, turn, call)
		}
	}
	return answer, err
}

// runTool journals the call's start first, so that after a crash the session shows
// a command whose outcome is uncertain.
func (a agent) runTool(ctx context.Context, turn *session.Turn, call journal.ToolCall) error {
	if _, err := turn.Append(ctx, journal.Entry{Type: journal.TypeToolStart, ToolCallID: call.ID, Name: call.Name}); err != nil {
		return err
	}
	result := journal.Message{Role: journal.ToolResult, ToolCallID: call.ID, Name: call.Name}
	end := journal.Entry{Type: journal.TypeToolEnd, ToolCallID: call.ID, Status: journal.Completed}
	output, err := shell(ctx, a.session.Workspace(), call.Arguments)
	result.Text = string(output[:min(len(output), maxOutput)])
	if err != nil {
		result.Text, result.IsError, end.Status = result.Text+"\n"+err.Error(), true, journal.Failed
	}
	_, err = turn.Append(ctx, journal.NewMessage(result), end)
	return err
}

func shell(ctx context.Context, dir, arguments string) ([]byte, error) {
	var input struct{ Command string }
	if err := json.Unmarshal([]byte(arguments), &input); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", input.Command)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	return cmd.CombinedOutput()
}

// compact replaces the conversation with a summary once it has grown long.
func (a agent) compact(ctx context.Context, turn *session.Turn, last journal.Usage) error {
	tokens := last.Input + last.CacheRead + last.CacheWrite + last.Output
	if tokens < a.compactAt {
		return nil
	}
	conversation, err := a.session.AgentContext(ctx, basePrompt)
	if err != nil {
		return err
	}
	conversation.Messages = append(conversation.Messages, journal.Message{Role: journal.User, Text: summaryPrompt})
	summary, err := a.model.ask(ctx, conversation)
	if err != nil || summary.Text == "" {
		return err
	}
	_, err = turn.Append(ctx, journal.Entry{Type: journal.TypeCompaction, Summary: summary.Text, TokensBefore: tokens, Usage: summary.Usage})
	return err
}
