package remote_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/snapshot"
)

// plant records a turn with a different key in its prompt, a tool result and a file.
// The title and the summaries cut the first key short.
func plant(m machine) (keys []string) {
	m.t.Helper()
	keys = []string{madeUpKey(1), madeUpKey(2), madeUpKey(3)}
	m.must("turn", "begin", "-m", strings.Repeat("word ", 10)+keys[0]+"\n"+strings.Repeat(".", 3980)+" "+keys[0])
	add := m.Command(m.work, testutil.Binary(m.t), "append")
	add.Stdin = strings.NewReader(`{"type":"message","message":{"role":"assistant","text":"","tool_calls":[{"id":"c1","name":"sh","arguments":"{}"}]}}
{"type":"message","message":{"role":"toolResult","tool_call_id":"c1","name":"sh","text":"line\n` + keys[1] + `\n"}}`)
	m.MustRun(add)
	testutil.WriteFiles(m.t, m.work, map[string]string{"conf/app.ini": "[app]\r\ntoken = " + keys[2] + "\r\n", "plain": "1"})
	m.must("turn", "end", "-m", "Done.")
	return keys
}

func noneLeft(t *testing.T, s *server, keys ...string) {
	t.Helper()
	for _, key := range keys {
		if s.holds(key[:8]) || s.holds(key[len(key)-8:]) {
			t.Errorf("part of %s is on the remote", key)
		}
	}
}

func TestASecretStopsAPushAndRedactionMasksIt(t *testing.T) {
	s, a, b := pair(t)
	id := a.must("start")
	keys, exact := plant(a), a.tip(id)
	stopped := a.exits(3, words("push", s.URL), "turn 1: prompt", "turn 1: tool result", "turn 1: file conf/app.ini:2", "--redact")
	document := a.exits(3, words("push", s.URL, "--json")).Stdout
	equal(t, "error", gjson.Get(document, "error.[code,paths]|@ugly").Raw, `["secrets",["conf/app.ini"]]`)
	equal(t, "objects", s.git("count-objects"), "0 objects, 0 kilobytes")

	sent := a.exits(0, words("push", "--redact"), "Masked 3 secrets")
	for _, key := range keys {
		equal(t, "a key is printed", strings.Contains(fmt.Sprint(stopped, document, sent), key[:8]), false)
	}
	noneLeft(t, s, keys...)
	equal(t, "local tip", a.tip(id), exact)
	equal(t, "listed", gjson.Get(s.git("show", "session/"+id+":manifest.json"), "masked|@ugly").Raw, `["conf/app.ini"]`)
	second := newServer(t)
	a.must("push", "--redact", second.URL)
	equal(t, "the copy on another run", second.refs(), s.refs())
	equal(t, "pulling the copy", a.json("sessions.0.status", "pull"), "unchanged")
	equal(t, "local tip after it", a.tip(id), exact)

	b.must("pull", s.URL)
	b.must("resume")
	equal(t, "tool result", b.json(`messages.#(role=="toolResult").text`, "context"), "line\nREDACTED"+strings.Repeat("*", 32)+"\n")
	a.sound()
	b.sound()

	for i, flags := range [][]string{nil, {"--redact"}} {
		a.turn("clean", fmt.Sprintf("echo %d >plain", i))
		equal(t, "a later push", a.json("sessions.0.new_snapshots", append(words("push"), flags...)...), "1")
	}
	a.turn("again", "echo "+keys[1])
	a.exits(3, words("push"), "turn 4")
	noneLeft(t, s, keys...)
}

func TestTurnsOnAMaskedCopyComeHomeExact(t *testing.T) {
	s, a, b := pair(t)
	id := a.must("start")
	keys := plant(a)
	exact, config, title := a.tip(id), a.files()["conf/app.ini"], a.json("0.title", "list")
	a.must("push", s.URL, "--redact")
	b.must("pull", s.URL)
	b.must("resume")
	b.turn("two", "echo 2 >plain")
	b.must("push")

	a.must("pull")
	a.must("git", "merge-base", "--is-ancestor", exact, "session/"+id)
	equal(t, "title", a.json("0.title", "list"), title)
	equal(t, "the journal is exact", strings.Contains(a.must("export"), keys[1]), true)
	equal(t, "the file is exact", strings.Contains(a.must("show", "@2:conf/app.ini"), keys[2]), true)

	b.turn("three", "echo more >>conf/app.ini; echo 3 >plain")
	b.must("push")
	a.must("pull")
	a.exits(0, words("resume"), "conf/app.ini")
	equal(t, "the local file", a.files()["conf/app.ini"], config)
	equal(t, "the other file", a.files()["plain"], b.files()["plain"])
	a.turn("four", "true")
	a.must("fork", "--id", "side")
	a.must("push", "--all", "--redact")
	noneLeft(t, s, keys...)
	s.git("merge-base", "--is-ancestor", "session/"+id, "session/side")
	a.sound()
}

func TestAMaskOutlastsTheFileThatGaveItAway(t *testing.T) {
	s, a, _ := pair(t)
	password := noise(10, 24)
	a.turn("log in with "+password, "echo password="+password+" >login")
	a.must("push", s.URL, "--redact")
	a.turn("tidy up", "rm login")
	a.must("push")
	a.must("fork")
	a.must("push", "--all")
	noneLeft(t, s, password)
}

func TestAnAllowedFindingPassesForGood(t *testing.T) {
	s, a, _ := pair(t)
	a.turn("one", "echo "+madeUpKey(4)+" >sample")
	fingerprint := gjson.Get(a.exits(3, words("push", s.URL, "--json")).Stdout, "findings.0.fingerprint").String()
	a.exits(2, words("push", "--allow", madeUpKey(4)), "fingerprint")
	a.must("push", "--dry-run", "--allow", fingerprint)
	equal(t, "refs after a dry run", s.refs(), "")
	a.exits(3, words("push"))
	a.must("push", "--allow", strings.ToUpper(fingerprint))
	a.turn("two", "cat sample")
	a.must("push")
	equal(t, "sent as it is", s.holds(madeUpKey(4)), true)
	a.turn("three", "touch "+madeUpKey(5))
	a.exits(3, words("push", "--redact"), "file name")
}

func TestAKeyAcrossSegmentsIsMaskedAndSignaturesAreNot(t *testing.T) {
	s, a, b := pair(t)
	id, key := a.must("start"), madeUpKey(6)
	signature := noise(7, 50) + key + noise(8, 50)
	transcript := `{"n":1}` + "\n" + `{"signature":"` + signature + `","text":"\u0067` + key[1:] + `"}` + "\n"
	store, err := snapshot.Open(a.must("path"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	w, err := store.Lock(t.Context(), id, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = w.SetNative(snapshot.Native{Agent: "other", ID: "n"})
	for _, part := range []string{transcript[:40], transcript[40 : len(transcript)-20], transcript[len(transcript)-20:]} {
		if err == nil {
			err = w.AppendNative([]byte(part))
		}
		if err == nil {
			err = w.Publish(t.Context())
		}
	}
	if w.Close(); err != nil {
		t.Fatal(err)
	}
	a.exits(3, words("push", s.URL), "agent's transcript")
	a.must("push", "--redact")
	b.must("pull", s.URL)
	want := strings.Replace(transcript, `\u0067`+key[1:], "REDACTED"+strings.Repeat("*", 37), 1)
	equal(t, "pulled", b.must("export", "--format", "native")+"\n", want)
	equal(t, "exported", a.must("export", "--format", "native", "--redact")+"\n", want)
}

func TestARedactedExportHoldsNoKey(t *testing.T) {
	t.Parallel()
	a := newMachine(t, "project")
	keys := plant(a)
	a.must("turn", "begin", "-m", "still running "+keys[1])
	for _, format := range []string{"jsonl", "markdown", "html"} {
		out := a.exits(0, words("export", "--redact", "--format", format), "Masked 3 secrets").Stdout
		equal(t, format+" has the running turn", strings.Contains(out, "still running"), true)
		for _, key := range keys {
			equal(t, format+" has a key", strings.Contains(out, key[4:10]), false)
		}
	}
	a.sound()
}
