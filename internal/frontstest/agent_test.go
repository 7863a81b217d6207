package frontstest

import (
	"encoding/json"
	"os"
)

// agentArgument makes the test binary the agent behind the proxy.
const agentArgument = "act-as-agent"

// message is as much of the Agent Client Protocol as the editor and the agent here speak.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  *params         `json:"params,omitempty"`
	Result  *result         `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type params struct {
	ProtocolVersion int     `json:"protocolVersion,omitempty"`
	Cwd             string  `json:"cwd,omitempty"`
	SessionID       string  `json:"sessionId,omitempty"`
	Prompt          []block `json:"prompt,omitempty"`
	Update          *update `json:"update,omitempty"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type update struct {
	Kind    string `json:"sessionUpdate"`
	Content block  `json:"content"`
}

type result struct {
	ProtocolVersion int    `json:"protocolVersion,omitempty"`
	SessionID       string `json:"sessionId,omitempty"`
	StopReason      string `json:"stopReason,omitempty"`
	Sessions        []struct {
		SessionID string
		Meta      struct{ Sessgit struct{ Session string } } `json:"_meta"`
	} `json:"sessions,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// scriptFailed is the code of the agent's own errors, which the proxy only relays.
const scriptFailed = -32099

// actAsAgent runs each prompt as a shell script, and returns its exit status.
func actAsAgent() int {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var m message
		if in.Decode(&m) != nil {
			return 0
		}
		for _, answer := range answersTo(m) {
			answer.Version = "2.0"
			if out.Encode(answer) != nil {
				return 1
			}
		}
	}
}

func answersTo(m message) []message {
	switch m.Method {
	case "initialize":
		return []message{{ID: m.ID, Result: &result{ProtocolVersion: 1}}}
	case "session/new":
		return []message{{ID: m.ID, Result: &result{SessionID: "native-" + string(m.ID)}}}
	case "session/prompt":
		reply, err := shell("", m.Params.Prompt[len(m.Params.Prompt)-1].Text) // A briefing may come first.
		said := message{Method: "session/update", Params: &params{SessionID: m.Params.SessionID, Update: &update{"agent_message_chunk", block{"text", reply}}}}
		if err != nil {
			return []message{said, {ID: m.ID, Error: &rpcError{scriptFailed, err.Error()}}}
		}
		return []message{said, {ID: m.ID, Result: &result{StopReason: "end_turn"}}}
	}
	return nil
}
