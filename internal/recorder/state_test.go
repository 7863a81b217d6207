package recorder

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// stored is the state that the next hook would begin in.
func (c *claude) stored() (s state) {
	ok(c.t, c.Recorder.path().Change(c.ctx, c.session().ID(), func(w *snapshot.Writer) error {
		s = must(c.newMirror(c.ctx, w, native{"claude-code", c.id}, nil)).state
		return nil
	}))
	return s
}

func TestEveryStateHasACellForEveryEventThatCanMeetIt(t *testing.T) {
	// These events come straight after another, and meet only the states that it leaves.
	follows := map[event]event{promptHooked: atRest, promptRead: turnEndRead}
	for e := rejoined; e < eventLimit; e++ {
		before, ok := follows[e]
		if !ok {
			before = rejoined
		}
		for s := idle; s < stateLimit; s++ {
			reached := e == rejoined || slices.ContainsFunc(transitions[before][:], func(t transition) bool { return t.next == s })
			if has := transitions[e][s].next != 0; has != reached {
				t.Errorf("event %d in state %d: has a cell: %t, can happen: %t", e, s, has, reached)
			}
		}
	}
}

func TestAnEventThatCannotHappenIsRefused(t *testing.T) {
	m := &mirror{state: away}
	if err := m.on(turnEnded, details{}); err == nil || m.state != away {
		t.Errorf("error %v, state %d", err, m.state)
	}
}

func TestTheNextHookFindsTheStateThatTheTableGives(t *testing.T) {
	stopBusy := func(c *claude) { c.fire("Stop", "background_tasks", []any{map[string]string{"type": "subagent"}}) }
	reach := map[state]func(*claude){
		idle:       func(*claude) {},
		prompted:   func(c *claude) { c.promptID = "p2"; c.fire("UserPromptSubmit", "prompt", "q2") },
		working:    func(c *claude) { c.prompt("q2"); c.tool("b") },
		background: func(c *claude) { c.prompt("q2"); c.reply("a2"); stopBusy(c) },
	}
	tell := map[event]func(*claude){
		atTool:         func(c *claude) { c.file("c", "1"); c.fire("PostToolUse") },
		turnEnded:      func(c *claude) { c.fire("Stop") },
		turnEndedBusy:  stopBusy,
		atRest:         func(c *claude) { c.fire("SessionEnd") },
		transcriptRead: func(c *claude) { c.call(); c.fire("Notification") },
		turnEndRead: func(c *claude) {
			c.user("[Request interrupted by user]")
			ok(c.t, c.CatchUp(c.ctx, c.session(), Reading))
		},
	}
	w := newWorld(t)
	for from, reach := range reach {
		for e, tell := range tell {
			c := w.claude()
			c.turn(1)
			reach(c)
			equal(t, "the state at first", c.stored(), from)
			tell(c)
			if got, want := c.stored(), transitions[e][from].next; got != want {
				t.Errorf("event %d in state %d: state %d, want %d", e, from, got, want)
			}
			c.fire("SessionEnd")
		}
	}
}

func TestARestoreLeavesTheAgentAwayUntilItsNextPrompt(t *testing.T) {
	c := newWorld(t).claude()
	c.turn(1)
	c.turn(2)
	s := c.session()
	must(s.Restore(c.ctx, must(s.Resolve(c.ctx, "@1")), session.RestoreOptions{}))
	c.fire("Stop")
	equal(t, "after a hook", c.stored(), away)
	c.prompt("q3")
	equal(t, "after a prompt", c.stored(), prompted)
}

func TestProgressKeepsItsReleasedForm(t *testing.T) {
	cursor := string(must(json.Marshal(agent.Cursor{})))
	released := `{"decoder":` + cursor + `,"tail":1,"turn":"t","leaf":"l","partial":true,"cause":"c","final":true,"rewound":true,"background":true,"own":true}`
	p, readable := progressOf(snapshot.Native{Cursor: []byte(released)})
	equal(t, "readable", readable, true)
	equal(t, "state", stateOf(snapshot.Turn{}, p), background)
	equal(t, "written again", string(must(json.Marshal(p))), released)
}

func TestAQueuedJobKeepsItsReleasedForm(t *testing.T) {
	c := newWorld(t).claude()
	c.user("q1")
	j := job{Event: agent.Event{NativeID: c.id, Transcript: c.path}, Root: "root", adapter: AgentOf(snapshot.State{Harness: "claude-code"})}
	ok(t, enqueue(c.Recorder.dir(), j))
	released := struct {
		Event agent.Event `json:"event"`
		Root  string      `json:"root"`
		Late  bool        `json:"late"`
		Size  int         `json:"size"`
	}{j.Event, "root", true, len(c.text())}
	equal(t, "file", string(must(os.ReadFile(must(queued(c.Recorder.dir(), j.native().key()))[0]))), string(must(json.Marshal(released))))
}
