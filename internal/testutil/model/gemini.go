package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// Gemini starts a model that speaks the Gemini API at URL/v1beta/models.
func Gemini(t testing.TB) *Server { return start(t, gemini{}) }

type gemini struct{}

type geminiFunction struct {
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

type geminiPart struct {
	Text   string          `json:"text,omitempty"`
	Call   *geminiFunction `json:"functionCall,omitempty"`
	Result *geminiFunction `json:"functionResponse,omitempty"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiCandidate struct {
	Content      geminiContent `json:"content"`
	FinishReason string        `json:"finishReason"`
}

type geminiUsage struct {
	Prompt     int64 `json:"promptTokenCount"`
	Cached     int64 `json:"cachedContentTokenCount"`
	Candidates int64 `json:"candidatesTokenCount"`
	Thoughts   int64 `json:"thoughtsTokenCount"`
	Total      int64 `json:"totalTokenCount"`
}

type geminiResponse struct {
	Candidates []geminiCandidate `json:"candidates"`
	Usage      geminiUsage       `json:"usageMetadata"`
}

func (gemini) serves(path string) bool {
	return strings.HasSuffix(path, ":generateContent") || strings.HasSuffix(path, ":streamGenerateContent")
}

func (gemini) read(body []byte) (question, error) {
	var r struct {
		Contents []geminiContent
		Tools    []json.RawMessage
	}
	err := json.Unmarshal(body, &r)
	q := question{shellTool: "run_shell_command"}
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			switch {
			case part.Call != nil:
				q.add(string(part.Call.Args))
			case part.Result != nil:
				q.addResult(geminiOutput(part.Result.Response))
			case content.Role == "user" && part.Text != "" && !strings.HasPrefix(part.Text, "<hook_context>"):
				q.addPrompt(part.Text)
			default:
				q.add(part.Text)
			}
		}
	}
	if q.Aside = len(r.Tools) == 0; strings.Contains(q.Prompt, "<state_snapshot>") && q.Aside {
		q.asideReply = "<state_snapshot>Summary of the work so far.</state_snapshot>"
	}
	return q, err
}

// geminiOutput is a tool's output as text, or else its whole response as JSON.
func geminiOutput(response json.RawMessage) string {
	var r struct{ Output string }
	if json.Unmarshal(response, &r) != nil || r.Output == "" {
		return string(response)
	}
	return r.Output
}

func (gemini) write(w http.ResponseWriter, r *http.Request, q question, a answer) {
	content := geminiContent{Role: "model"}
	if a.text != "" {
		content.Parts = append(content.Parts, geminiPart{Text: a.text})
	}
	for _, command := range a.commands {
		args := fmt.Appendf(nil, `{"command":%s}`, encode(command))
		content.Parts = append(content.Parts, geminiPart{Call: &geminiFunction{Name: q.shellTool, Args: args}})
	}
	prompt := a.usage.Input + a.usage.CacheRead
	response := geminiResponse{
		Candidates: []geminiCandidate{{content, "STOP"}},
		Usage: geminiUsage{
			Prompt: prompt, Cached: a.usage.CacheRead, Total: prompt + a.usage.Output,
			Candidates: a.usage.Output - reasoningTokens, Thoughts: reasoningTokens,
		},
	}
	if strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
		writeEvent(w, "", response)
	} else {
		writeJSON(w, response)
	}
}
