package acp

import (
	"cmp"
	"context"
	"errors"

	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/session"
)

// cut is where an editor asks to fork. The zero value is the whole conversation.
type cut struct {
	turn   int
	input  string
	cursor string
}

// forkSession serves session/fork, and _sessgit/session/fork, which also takes a
// turn or an inputId, and may leave out the cwd.
func (p *proxy) forkSession(m message) {
	t := p.newThread(newID())
	result, err := p.fork(t, m)
	p.finishOpening(t, m, result.withText("sessionId", t.id), err)
}

func (p *proxy) fork(t *thread, m message) (result raw, err error) {
	source := p.threads[m.session()]
	at, err := cutOf(m.params, source)
	if err != nil {
		return "", err
	}
	if source != nil {
		source.save()
		p.await(source.recorder.do(func() {}))
	}
	var forked stored
	var cwd string
	p.unlocked(func() { forked, cwd, err = p.catalog.fork(m.session(), t.id, at) })
	if err != nil {
		return "", err
	}
	setup, err := setupOf(m.params.withText("cwd", cmp.Or(m.params.text("cwd"), cwd)))
	if err == nil {
		result, _, err = p.open(t, opening{request: m, setup: setup, cursor: at.cursor})
	}
	if err != nil { // The editor may log in and try again, which must not leave two.
		p.await(t.recorder.do(func() {
			t.recorder.failed(forked.remove(t.id))
			t.recorder.stored = stored{}
		}))
	}
	return result, err
}

func cutOf(params raw, source *thread) (cut, error) {
	at := cut{turn: int(params.get("turn").Int()), input: params.text("inputId"), cursor: params.text("cursorId")}
	named := 0
	for _, name := range []string{"turn", "inputId", "cursorId"} {
		if params.has(name) {
			named++
		}
	}
	switch {
	case named > 1:
		return at, fail(codeBadParams, "more than one point to fork at is named: give one of turn, inputId and cursorId")
	case named == 1 && (at == cut{} || at.turn < 0 || params.has("turn") && params.at("turn") != encode(at.turn)):
		return at, fail(codeBadParams, "the point to fork at is not usable: give a turn from 1, or an id as a string")
	case at.cursor == "":
		return at, nil
	case source == nil || !source.cursors[at.cursor].forkable:
		return at, fail(codeBadParams, "cursor %.80q is not a point to fork at: use one that was announced, or _sessgit/session/fork with a turn", at.cursor)
	}
	at.turn = source.cursors[at.cursor].turn
	return at, nil
}

// fork makes a fork with the editor's id, and returns it with its source's cwd.
func (c *catalog) fork(sourceID, id string, at cut) (forked stored, cwd string, err error) {
	source, err := c.find(sourceID)
	if err != nil {
		return forked, "", err
	}
	ctx := context.Background()
	info, err := source.Info(ctx)
	if err != nil {
		return forked, "", err
	}
	if info.MessageCount == 0 {
		return forked, "", fail(codeBadParams, "the conversation is empty: send a prompt before you fork it")
	}
	options := session.ForkOptions{Through: at.input, Whole: at == cut{}, Principal: c.principal}
	if at.turn > 0 {
		options.At, err = source.Resolve(ctx, history.TurnRev(at.turn))
	}
	forked.store = source.store
	if err == nil {
		forked.Session, err = source.Fork(ctx, options)
	}
	if errors.Is(err, session.ErrNotFound) {
		err = fail(codeBadParams, "%v", err)
	}
	if err == nil {
		_, err = forked.editorID(id)
	}
	return forked, folderOf(info.Cwd, source.Workspace()), err
}

// cursor is a point that the agent has announced, and that lies at a turn's end.
type cursor struct {
	turn     int
	forkable bool
	trailing bool // it is at the end only so long as nothing more happens in the turn
}

// placeCursor notes an announced cursor. The store can cut only between turns, so
// the editor is not offered a fork at any other.
func (t *thread) placeCursor(update raw) raw {
	id, anchor := update.text("cursorId"), update.at("anchor")
	c, known := t.cursors[id]
	switch names := cmp.Or(anchor.text("messageId"), anchor.text("toolCallId")); {
	case known:
	case anchor.text("position") == "before" && anchor.text("type") == "user_message" && t.scribe.inTurn:
		c.turn = t.lastTurn - 1
	case anchor.text("position") == "after" && names != "" && names == t.scribe.lastID:
		c.turn, c.trailing = t.lastTurn, true
	}
	if update.at("capabilities") != "" {
		c.forkable = c.turn > 0 && update.has("capabilities.fork")
	}
	t.cursors[id] = c
	if c.turn <= 0 {
		return update.with("capabilities.fork", "")
	}
	return update
}

// dropCursorsHere forgets the cursors that the turn has gone past.
func (t *thread) dropCursorsHere() {
	for id, c := range t.cursors {
		if c.trailing && c.turn == t.lastTurn {
			t.cursors[id] = cursor{}
		}
	}
}
