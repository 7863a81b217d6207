package acp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

// The Go SDK fails on a kind or a content type that it does not know.
func TestAnEditorBuiltOnTheGoSDKCanReadAReplay(t *testing.T) {
	w := newWorld(t)
	r := w.start(setup{})
	id := r.newSession()
	r.toolTurn(id)
	r.leave()
	r = w.start(setup{})
	r.load(id)
	var read []string
	for _, m := range r.editor.all() {
		if m.method != methodUpdate {
			continue
		}
		var n sdk.SessionNotification
		equal(t, json.Unmarshal([]byte(m.params), &n), nil)
		if said := n.Update.AgentMessageChunk; said != nil {
			read = append(read, said.Content.Text.Text)
		} else if called := n.Update.ToolCall; called != nil {
			read = append(read, called.Title)
		}
	}
	equal(t, strings.Join(read, " "), "Running. make edit hang Done.")
}
