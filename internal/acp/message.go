package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/session"
)

// The error codes of JSON-RPC and of the protocol.
const (
	codeParse         = -32700
	codeBadRequest    = -32600
	codeBadParams     = -32602
	codeInternal      = -32603
	codeLoginRequired = -32000
	codeNotFound      = -32002
)

// message is one line of JSON-RPC, with the parts of its envelope.
type message struct {
	line                    raw
	method                  string
	id, params, result, err raw
}

func (m message) isRequest() bool  { return m.method != "" && m.id != "" }
func (m message) isResponse() bool { return m.method == "" }
func (m message) session() string  { return m.params.text("sessionId") }

// failure is the error in a response, or nil.
func (m message) failure() error {
	if m.err == "" || m.err == "null" {
		return nil
	}
	return rpcError(m.err)
}

func (m message) withParam(path string, value raw) message {
	m.params = m.params.with(path, value)
	m.line = m.line.with("params", m.params)
	return m
}

// parse reads a line's envelope. With an error, the id is still set if it is usable.
func parse(line raw) (m message, err error) {
	if !json.Valid([]byte(line)) { // Unlike gjson, it bounds the nesting.
		return m, fail(codeParse, "the line is not JSON: send one JSON-RPC message on each line")
	}
	m.line = line
	usableID := true
	for name, value := range gjson.Parse(string(line)).ForEach {
		switch name.Str {
		case "method":
			m.method = value.Str
		case "params":
			m.params = raw(value.Raw)
		case "result":
			m.result = raw(value.Raw)
		case "error":
			m.err = raw(value.Raw)
		case "id":
			if usableID = value.Type != gjson.JSON && !value.IsBool(); usableID {
				m.id = raw(value.Raw)
			}
		}
	}
	if !usableID || m.isResponse() && (m.id == "" || m.result == "" && m.err == "") {
		return m, fail(codeBadRequest, "the line is not a JSON-RPC message: send an object with a method, or with an id and a result")
	}
	return m, nil
}

// checkNames refuses a field that is given twice, in any letter case. Parsers
// differ on which one counts, so the agent might act on one that was not checked.
func (m message) checkNames() error {
	for _, object := range []raw{m.line, m.params, m.result, m.result.at("outcome")} {
		seen := map[string]bool{}
		for name := range gjson.Parse(string(object)).ForEach {
			folded := strings.ToLower(strings.ToUpper(name.Str))
			if seen[folded] && folded != "" {
				return fail(codeBadRequest, "the field %.40q is given twice: send it once", name.Str)
			}
			seen[folded] = true
		}
	}
	return nil
}

// sameID compares request ids, however their strings are escaped.
func sameID(a, b raw) bool {
	text := gjson.Parse(string(a))
	return a == b || text.Type == gjson.String && text.Str != "" && text.Str == gjson.Parse(string(b)).Str
}

// call is a notification, or a request that has no id yet.
func call(method string, params raw) raw {
	return `{"jsonrpc":"2.0","method":` + encode(method) + `,"params":` + params + `}`
}

func response(id, result raw, err error) raw {
	if id == "" {
		id = "null"
	}
	if err != nil {
		return `{"jsonrpc":"2.0","id":` + id + `,"error":` + errorObject(err) + `}`
	}
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

func sessionParams(id string) raw { return `{"sessionId":` + encode(id) + `}` }

// rpcError is an error object, as it goes on the wire.
type rpcError raw

func (e rpcError) Error() string { return raw(e).text("message") }

func fail(code int, format string, args ...any) error {
	return rpcError(`{"code":` + encode(code) + `,"message":` + encode(fmt.Sprintf(format, args...)) + `}`)
}

func unknownSession(id string) error {
	return fail(codeNotFound, "no session %.80q: load one that session/list gives, or start a new one", id)
}

func errorObject(err error) raw {
	if own, ok := errors.AsType[rpcError](err); ok {
		return raw(own)
	}
	code := codeInternal
	switch {
	case errors.Is(err, session.ErrNotFound):
		code = codeNotFound
	case errors.Is(err, session.ErrInvalid):
		code = codeBadParams
	case errors.Is(err, session.ErrTurnInFlight):
		code = codeBadRequest
	}
	return errorObject(fail(code, "%v", err))
}

func needsLogin(err error) bool {
	return err != nil && errorObject(err).get("code").Int() == codeLoginRequired
}
