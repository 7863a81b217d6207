package acp

import (
	"fmt"
	"os"
	"testing"

	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

func TestAnotherPrincipalCannotListLoadForkOrDelete(t *testing.T) {
	w := newWorld(t)
	w.recorded("the user's")
	alice := w.start(setup{Config: Config{Principal: "alice"}})
	id := alice.newSession()
	alice.turn(id, "alice's")
	alice.ok("session/close", sessionParams(id))
	for principal, titles := range map[string]string{"bob": "[]", "": `["the user's"]`, osUser(): `["the user's"]`} {
		r := w.start(setup{Config: Config{Principal: principal}})
		equal(t, r.titles("{}"), titles)
		for _, method := range []string{"session/load", "session/resume", "session/fork", "_sessgit/session/fork", "session/close", "session/prompt"} {
			r.refused(codeNotFound, method, w.about(id))
		}
		r.refused(codeNotFound, "session/load", w.about(w.session("alice's").ID()))
		r.ok("session/delete", sessionParams(id))
		equal(t, len(r.agent.all()), 1)
	}
	equal(t, alice.titles("{}"), `["alice's"]`)
	equal(t, alice.load(id), "user:alice's|agent:re alice's")
}

func TestASessionWhoseNoteCannotBeReadIsNotCalledUnknown(t *testing.T) {
	w := newWorld(t)
	r := w.start(setup{})
	id := r.newSession()
	r.turn(id, "one")
	r.ok("session/close", sessionParams(id))
	note := editorFile(must(project.Stores())[0], id)
	if err := os.Remove(note); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(note, 0o700); err != nil {
		t.Fatal(err)
	}
	r.refused(codeInternal, "session/load", w.about(id))
	r.refused(codeInternal, "session/delete", sessionParams(id))
}

func TestListAndLoadReachEveryProject(t *testing.T) {
	w := newWorld(t)
	other := world{t, w.home, w.home.Mkdir("other")}
	first, _ := w.recorded("first")
	second, _ := other.recorded("second")
	r := w.start(setup{})
	r.newSession()
	equal(t, r.ok("session/list", "{}").at("sessions.#.sessionId"), encode([]string{second, first}))
	equal(t, r.titles(other.place()), `["second"]`)
	equal(t, r.titles(`{"cwd":"/no/such/folder"}`), "[]")
	r.refused(codeBadParams, "session/list", `{"cursor":"nonsense"}`)
	r.refused(codeBadParams, "session/load", w.about(second))
	r.ok("session/load", other.about(second))
	r.leave()

	moved := world{t, w.home, w.dir + "-moved"}
	equal(t, os.Rename(w.dir, moved.dir), nil)
	r = moved.start(setup{})
	equal(t, r.titles(moved.place()), `["first"]`)
	equal(t, r.load(first), "user:first|agent:re first")
}

func TestListComesInPages(t *testing.T) {
	w := newWorld(t)
	store := w.store()
	for i := range pageSize + 2 {
		s := must(store.Create(t.Context(), session.Options{Cwd: w.dir}))
		must(s.Append(t.Context(), journal.NewMessage(journal.Message{Role: journal.User, Text: fmt.Sprint(i)})))
	}
	r := w.start(setup{})
	page := r.ok("session/list", "{}")
	equal(t, len(page.items("sessions")), pageSize)
	last := r.ok("session/list", raw("{}").with("cursor", page.at("nextCursor")))
	equal(t, last.at("sessions.#.title")+last.at("nextCursor"), `["1","0"]`)
}

func TestAForkMadeOutsideTheEditorOpensInItsFolderAsItIs(t *testing.T) {
	w := newWorld(t)
	w.write("file", "old")
	w.recorded("one", "two")
	must(w.session("one").Fork(t.Context(), session.ForkOptions{Turn: 1}))
	w.write("file", "new")
	r := w.start(setup{})
	equal(t, r.titles(w.place()), `["Fork of one","one"]`)
	equal(t, r.load(r.ok("session/list", "{}").text("sessions.0.sessionId")), "user:one|agent:re one")
	equal(t, string(must(os.ReadFile(w.dir+"/file"))), "new")
	equal(t, w.session("Fork of one").Workspace(), w.dir)
}

func TestAnOpenSessionIsLockedUntilCloseCancelsIt(t *testing.T) {
	w := newWorld(t)
	first, second := w.start(setup{}), w.start(with(fakeAgent{capabilities: canDoAll}))
	id := first.newSession()
	request, prompt := first.begin(id, "one")
	second.refused(codeBadRequest, "session/load", w.about(id))
	closing := first.request("session/close", sessionParams(id))
	first.agent.expect("session/cancel")
	first.end(request, prompt, "cancelled")
	equal(t, first.editor.answerTo(closing).result, "{}")
	first.refused(codeNotFound, "session/prompt", promptParams(id, "closed"))

	equal(t, second.load(id), "user:one")
	first.refused(codeBadRequest, "session/delete", sessionParams(id))
	second.ok("session/delete", sessionParams(id))
	equal(t, second.agent.expect("session/delete").session(), prompt.session())
	second.ok("session/delete", sessionParams(id))
	equal(t, second.titles("{}"), "[]")
	first.refused(codeNotFound, "session/load", w.about(id))
}

func TestAPromptSentRightAfterALoadWaitsForIt(t *testing.T) {
	w := newWorld(t)
	id, _ := w.recorded("one")
	r := w.start(setup{})
	r.request("session/load", w.about(id))
	holds(t, r.turn(id, "two").params, "re one")
}
