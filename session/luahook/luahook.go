// Package luahook runs a Lua script as a store's lifecycle hook.
//
//	hook, err := luahook.Load("hooks.lua", os.Stderr)
//	store, err := session.Open(dir, session.WithHook(hook))
//
// The script defines hook_session_start, hook_session_restore or hook_session_end;
// hook_global stands in for any that it lacks. Each gets one table:
//
//	function hook_session_end(e)
//	  print(e.event, e.session_id, e.title, e.message_count, e.created_at)
//	end
//
// created_at is in RFC 3339. What a hook returns is ignored.
//
// Each call runs the script afresh in a Lua 5.1 state of its own, so nothing carries
// over and calls can overlap. It is stopped at the store's plug-in limit. It has the
// base, string, table and math libraries, and no access to files or processes.
// Its memory is not limited, so load only scripts that you trust.
package luahook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/sessgit/sessgit/session"
)

// Load compiles the script in a file. Each line that it prints is one write to out.
func Load(path string, out io.Writer) (session.Hook, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Compile(path, source, out)
}

// Compile is [Load] for a script in memory. Errors call it by name.
func Compile(name string, source []byte, out io.Writer) (session.Hook, error) {
	chunk, err := parse.Parse(bytes.NewReader(bytes.TrimPrefix(source, []byte("\uFEFF"))), name)
	var script *lua.FunctionProto
	if err == nil {
		script, err = lua.Compile(chunk, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: fix the script or remove it", strings.Join(strings.Fields(err.Error()), " "))
	}
	return func(ctx context.Context, event session.HookEvent) error {
		state := newSandbox(out)
		defer state.Close()
		state.SetContext(ctx)
		err := call(state, script, event)
		if failure, ok := errors.AsType[*lua.ApiError](err); ok {
			return errors.New(failure.Object.String()) // without the stack trace
		}
		return err
	}, nil
}

func call(state *lua.LState, script *lua.FunctionProto, event session.HookEvent) error {
	if err := state.CallByParam(lua.P{Fn: state.NewFunctionFromProto(script), Protect: true}); err != nil {
		return err
	}
	for _, name := range []string{"hook_" + string(event.Name), "hook_global"} {
		if hook, ok := state.GetGlobal(name).(*lua.LFunction); ok {
			return state.CallByParam(lua.P{Fn: hook, Protect: true}, tableOf(state, event))
		}
	}
	return nil
}

func tableOf(state *lua.LState, event session.HookEvent) *lua.LTable {
	table := state.NewTable()
	table.RawSetString("event", lua.LString(event.Name))
	table.RawSetString("session_id", lua.LString(event.SessionID))
	table.RawSetString("title", lua.LString(event.Title))
	table.RawSetString("created_at", lua.LString(event.CreatedAt.Format(time.RFC3339)))
	table.RawSetString("message_count", lua.LNumber(event.MessageCount))
	return table
}

func newSandbox(out io.Writer) *lua.LState {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable, lua.OpenMath} {
		open(state)
	}
	state.SetTop(0)
	for _, name := range []string{"dofile", "loadfile", "require", "module", "_printregs"} {
		state.SetGlobal(name, lua.LNil)
	}
	state.SetGlobal("print", state.NewFunction(func(state *lua.LState) int {
		words := make([]string, state.GetTop())
		for i := range words {
			words[i] = state.ToStringMeta(state.Get(i + 1)).String()
		}
		fmt.Fprintln(out, strings.Join(words, "\t"))
		return 0
	}))
	return state
}
