package history

import (
	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/journal"
)

// Gist is the argument that tells most about a tool call, or else all of them.
func Gist(call journal.ToolCall) string {
	for _, key := range []string{"command", "cmd", "file_path", "pattern", "path", "query", "url", "description"} {
		if value := gjson.Get(call.Arguments, key).String(); value != "" {
			return value
		}
	}
	if call.Arguments == "{}" {
		return ""
	}
	return call.Arguments
}
