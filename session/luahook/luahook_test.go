package luahook_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/session/luahook"
)

func TestAScriptSeesStartRestoreAndEnd(t *testing.T) {
	home := testutil.NewHome(t)
	home.Setenv(t)
	ctx, out := t.Context(), new(strings.Builder)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	hook, err := luahook.Compile("hooks.lua", []byte("\uFEFFfunction hook_session_start(e) print('start', e.session_id, e.title, e.created_at) return false end\r\n"+
		"function hook_global(e) print(e.event, e.session_id, e.message_count) end"), out)
	check(err)
	store, err := session.Open(home.Mkdir("store"), session.WithHook(hook), session.WithPluginLimit(time.Minute))
	check(err)
	defer store.Close()
	s, err := store.Create(ctx, session.Options{ID: "s", Title: `"]] os.exit()`, CreatedAt: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)})
	check(err)
	_, err = s.Run(ctx, session.Input{Prompt: "hi"}, func(context.Context, *session.Turn) session.Outcome { return session.Outcome{Reply: "hello"} })
	check(err)
	_, err = s.Resume(ctx, session.ResumeOptions{})
	check(err)
	check(s.End(ctx))
	if want := "start\ts\t\"]] os.exit()\t2030-01-02T03:04:05Z\nsession_restore\ts\t2\nsession_end\ts\t2\n"; out.String() != want {
		t.Fatalf("printed %q, want %q", out, want)
	}
}

func TestAScriptReachesNoFileOrProcess(t *testing.T) {
	out := new(strings.Builder)
	hook, err := luahook.Compile("hooks.lua", []byte("print(io, os, package, require, dofile, loadfile, debug, ('a'):upper(), math.max(1, 2))"), out)
	if err == nil {
		err = hook(t.Context(), session.HookEvent{})
	}
	if want := strings.Repeat("nil\t", 7) + "A\t2\n"; err != nil || out.String() != want {
		t.Fatalf("printed %q, %v", out, err)
	}
}

func TestFaultsAreOneLineErrors(t *testing.T) {
	for script, want := range map[string]string{
		"\nfunction (":                       "line:2",
		"\nerror('no')":                      "hooks.lua:2: no",
		"function hook_global() f() end":     "non-function",
		"while true do pcall(print, '') end": "deadline exceeded",
	} {
		limit := time.Minute
		if strings.HasPrefix(script, "while") {
			limit = 10 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		hook, err := luahook.Compile("hooks.lua", []byte(script), io.Discard)
		if err == nil {
			err = hook(ctx, session.HookEvent{Name: session.SessionEnd})
		}
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: error is %q, want %q", script, err, want)
		}
	}
}
