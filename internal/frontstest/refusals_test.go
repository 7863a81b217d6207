package frontstest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/session"
)

func (w world) refused(err error, words string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		w.Errorf("the error is %v, want a refusal with %q", err, words)
	}
}

// pushed records one turn on another machine, and pushes it.
func pushed(t *testing.T) (other cli, id, remote string) {
	other = cli{otherWorld(t)}
	id, remote = other.create(), other.home.Mkdir("remote.git")
	other.home.Git(remote, "init", "--bare")
	other.ok(other.turn(id, "echo theirs >theirs"))
	other.sessgit("push", remote)
	return other, id, remote
}

func TestNoFrontGoesOnWithAPulledSessionBeforeItsFilesArrive(t *testing.T) {
	forEachWriter(t, func(w world, open func() writer) {
		_, id, remote := pushed(w.T)
		w.sessgit("pull", remote)
		front, first := open(), turn{1, "completed", "added theirs +1 -0"}
		w.refused(front.turn(id, "echo mine >mine"), "was pulled, and its files are not here yet")
		for name, front := range w.counters() {
			same(w, "after the refusal, turns in "+name, front.turns(id), first)
		}

		w.sessgit("resume", id)
		w.ok(front.turn(id, "mv theirs mine"))
		for name, front := range w.counters() {
			same(w, "after resume, turns in "+name, front.turns(id), first, turn{2, "completed", "renamed mine +0 -0"})
		}
	})
}

func TestNoFrontDeletesOrJoinsARunningTurn(t *testing.T) {
	forEachWriter(t, func(w world, open func() writer) {
		holder := w.library()
		id := holder.create()
		running, err := holder.get(id).Begin(w.Context(), session.Input{Prompt: "Take your time"})
		w.ok(err)
		front := open()
		w.refused(front.remove(id), "still running")
		w.refused(front.turn(id, "echo second >second"), "still running")

		_, err = running.End(w.Context(), session.Outcome{})
		w.ok(err)
		for name, front := range w.counters() {
			same(w, "turns in "+name, front.turns(id), turn{1, "completed", ""})
		}
		w.ok(front.remove(id))
		for name, front := range w.readers() {
			same(w, "sessions in "+name, front.list())
		}
		_, status := w.viewer().get("/session", id)
		same(w, "the viewer's status", []int{status}, http.StatusNotFound)
	})
}
