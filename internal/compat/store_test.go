package compat

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

var newStore = flag.String("new-store", "", "write a new fixture store, testdata/store-`NAME`.tar.gz")

// resumed is what resuming a session must give. Each archive holds one for each of
// its sessions, in expected.json, as the release that wrote the store saw it.
type resumed struct {
	Kinds    []snapshot.Kind
	Usage    journal.Usage
	Messages []string
	Files    map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func resumeAll(t *testing.T, h *testutil.Home, dir string) map[string]resumed {
	store := must(session.Open(dir))
	defer store.Close()
	all := map[string]resumed{}
	for _, info := range must(store.List(t.Context(), session.ListOptions{Children: true, Empty: true})) {
		s, r := must(store.Get(t.Context(), info.ID)), resumed{Usage: info.Usage}
		for snap, err := range s.History(t.Context()) {
			r.Kinds = append(r.Kinds, must(snap, err).Kind)
		}
		folder := filepath.Join(h.Temp, "resumed", info.Branch)
		h.MustSessgit(h.Temp, "--store", dir, "resume", info.ID, "--to", folder)
		for _, m := range must(s.Context(t.Context())).Messages {
			r.Messages = append(r.Messages, m.Text)
		}
		r.Files = testutil.ReadTree(t, folder)
		// Hooks that a resume installs for the agent name this machine's binary.
		maps.DeleteFunc(r.Files, func(path, _ string) bool { return strings.HasPrefix(path, ".claude") })
		all[info.ID] = r
	}
	return all
}

func TestStoresOfEveryReleaseOpenVerifyAndResume(t *testing.T) {
	if *newStore != "" {
		writeFixture(t, must(filepath.Abs("testdata/store-"+*newStore+".tar.gz")))
	}
	archives := must(filepath.Glob(must(filepath.Abs("testdata/store-*.tar.gz"))))
	if len(archives) == 0 {
		t.Fatal("no fixture store")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			h := testutil.NewHome(t)
			h.Setenv(t)
			h.MustRun(h.Command(h.Temp, "tar", "xzf", archive, "--no-same-owner"))
			store := filepath.Join(h.Temp, "store")
			var want map[string]resumed
			if err := json.Unmarshal(must(os.ReadFile(filepath.Join(h.Temp, "expected.json"))), &want); err != nil {
				t.Fatal(err)
			}
			h.MustSessgit(h.Temp, "--store", store, "verify")
			if got := resumeAll(t, h, store); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
			kinds := slices.Concat(want["main"].Kinds, want["Fork: 1"].Kinds)
			if slices.Sort(kinds); len(slices.Compact(kinds)) != 11 {
				t.Errorf("the fixture lacks a kind of snapshot: %q", kinds)
			}
			h.MustSessgit(filepath.Join(h.Temp, "resumed/session/main"), "--store", store, "run", "-m", "Go on", "--", "touch", "new")
			h.MustSessgit(h.Temp, "--store", store, "verify")
			h.Fsck(store)
		})
	}
}

const fixtureScript = `
umask 022
export SESSGIT_DIR=$1
mkdir empty src; printf 'a\r\nb\n' >src/crlf; printf '#!/bin/sh\n' >run; chmod 750 run; ln -s src/crlf link
echo odd >.GIT; echo KEY=dummy >.env; echo odd >'100% é'
sessgit start --id main --overlay 'Be brief.'
sessgit run -m 'Write a' -- sh -c 'echo 1 >a; echo Wrote it.'
echo mine >>a
sessgit run -m 'Fail' -- sh -c 'rm a; exit 1' || true
sessgit snapshot --name named
echo unsaved >b
sessgit restore @1
sessgit fork @1 --id 'Fork: 1'
sessgit stop
sessgit resume main
sessgit gc
sessgit turn begin -m 'Work in steps' --input-id input-3
echo '{"type":"message","message":{"role":"assistant","text":"Working.","usage":{"prompt_tokens":5,"completion_tokens":7}}}' | sessgit append
sessgit import "$2"
`

// writeFixture records a store with every kind of snapshot, a native transcript,
// git's packs and ours, and a turn that is still in the live journal.
func writeFixture(t *testing.T, archive string) {
	if _, err := os.Stat(archive); err == nil {
		t.Fatalf("%s exists, and a released store never changes", archive)
	}
	h := testutil.NewHome(t)
	h.Setenv(t)
	h.PrependPath(filepath.Dir(testutil.Binary(t)))
	ctx, dir, project := t.Context(), filepath.Join(h.Temp, "store"), h.Mkdir("project")
	testutil.WriteFiles(t, h.Temp, map[string]string{"transcript.jsonl": string(must(os.ReadFile("../agent/registry/testdata/claude-code/transcript.jsonl")))})
	h.MustRun(h.Command(project, "sh", "-ec", fixtureScript, "sh", dir, filepath.Join(h.Temp, "transcript.jsonl")))

	store := must(session.Open(dir))
	s := must(store.Get(ctx, "main"))
	stage := func(kind snapshot.Kind, text string) {
		testutil.WriteFiles(t, project, map[string]string{string(kind): text})
		must(s.Append(ctx, journal.NewMessage(journal.Message{Role: journal.Assistant, Text: text})))
		must(0, s.Record(ctx, func(tx *session.Tx) error {
			_, err := tx.Snapshot(ctx, snapshot.Facts{Kind: kind})
			return err
		}))
	}
	stage(snapshot.Step, "A step.")
	must(must(s.Turn(ctx)).End(ctx, session.Outcome{Reply: "Done.", Values: session.Values{"plan": json.RawMessage("3")}}))
	stage(snapshot.Supplement, "A late reply.")
	stage(snapshot.Meta, "A note.")
	must(s.Begin(ctx, session.Input{Prompt: "Never finished", Detached: true}))
	must(0, store.Close())
	must(0, os.RemoveAll(project))

	h.MustRun(h.Command(h.Temp, "cp", "-Rp", "store", "copy"))
	expected := must(json.MarshalIndent(resumeAll(t, h, filepath.Join(h.Temp, "copy")), "", "\t"))
	testutil.WriteFiles(t, h.Temp, map[string]string{"expected.json": string(expected)})
	h.MustRun(h.Command(h.Temp, "tar", "czf", archive, "--numeric-owner", "store", "expected.json"))
}
