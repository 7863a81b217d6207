package main

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"

	loopback "github.com/sessgit/sessgit/internal/testutil/model"
)

func TestWorksCompactsIsKilledResumesAndForks(t *testing.T) {
	home, server, harness := testutil.NewHome(t), loopback.Anthropic(t), testutil.Build(t, "./examples/harness")
	home.Env = append(home.Env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_MODEL=scripted")
	dir, other := home.Mkdir("project"), filepath.Join(home.Temp, "other")
	run := func(args ...string) { t.Helper(); home.MustRun(home.Command(dir, harness, args...)) }
	sent := func(want map[string]bool) {
		t.Helper()
		for text, held := range want {
			if server.Last().Holds(text) != held {
				t.Fatalf("the model got %q; want %q there: %v", server.Last().Texts, text, held)
			}
		}
	}
	holds := func(dir string, want map[string]string) {
		t.Helper()
		if got := testutil.ReadTree(t, dir); !maps.Equal(got, want) {
			t.Fatalf("files are %q, want %q", got, want)
		}
	}

	run("first\nRUN: umask 022; printf 1 >a; echo made-$((6*7))")
	sent(map[string]bool{"made-42": true})
	run("second\nRUN: printf 2 >a\nTOKENS: 200000")
	summary := server.Last().Reply

	if killed := home.Run(home.Command(dir, harness, "third\nRUN: printf wrecked >a; kill -9 $PPID")); killed.Code != -1 {
		t.Fatalf("the harness was not killed: %+v", killed)
	}
	run("-resume", "fourth")
	sent(map[string]bool{summary: true, "first": false, "third": false, "fourth": true})
	holds(dir, map[string]string{"a": "file 644 2"})

	run("-fork", "1", "-as", "other", "-to", other, "fifth\nRUN: printf 5 >>a")
	sent(map[string]bool{"first": true, "second": false, "fifth": true})
	holds(other, map[string]string{"a": "file 644 15"})
	holds(dir, map[string]string{"a": "file 644 2"})

	home.Setenv(t)
	store, err := session.OpenProject(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	sess, err := store.Get(t.Context(), "harness")
	if err != nil {
		t.Fatal(err)
	}
	killed, err := sess.Resolve(t.Context(), "@3")
	if err != nil || killed.Status() != journal.Interrupted || home.Git(store.Dir(), "show", killed.Commit.String()+":workspace/a") != "wrecked" {
		t.Fatalf("the killed turn is %+v, %v", killed, err)
	}
	home.Fsck(store.Dir())
}
