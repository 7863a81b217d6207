package recorder

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// visit is the part of an event that happens with the session locked.
type visit struct {
	*mirror
	job
	ctx     context.Context
	env     agent.Env
	tx      *session.Tx
	session *session.Session
	place   project.Workspace
	unread  preview
}

func (r *Recorder) newVisit(ctx context.Context, tx *session.Tx, s *session.Session, j job) (*visit, error) {
	t, err := j.open()
	if err != nil {
		return nil, err
	}
	m, err := r.newMirror(tx.Writer(), j.native(), t)
	if err != nil {
		closeTranscript(t)
		return nil, err
	}
	tx.Late, m.live = j.Late, true
	m.capture = func(facts snapshot.Facts) error {
		_, err := tx.Snapshot(ctx, facts)
		return err
	}
	place, _ := project.Of(r.dir(), s.ID())
	return &visit{mirror: m, job: j, ctx: ctx, env: r.Env, tx: tx, session: s, place: place}, nil
}

func (v *visit) close() { closeTranscript(v.t) }

func (v *visit) look() (err error) {
	v.unread, err = look(v.t, v.Cursor, v.options(), v.Event)
	v.ahead = v.unread.prompts
	return cmp.Or(err, v.err)
}

func (v *visit) handle() error {
	if v.Event.Kind == agent.AfterTool && v.running() && !v.away {
		// Most tool calls change nothing, and the turn's end will read about them.
		if changed, err := v.tx.Changed(v.ctx); !changed || err != nil {
			return err
		}
	}
	if err := v.look(); err != nil {
		return err
	}
	prompt := v.Event.Kind == agent.Prompt && !v.Event.Injected
	if v.away && !prompt && v.unread.prompts == 0 {
		return nil // Closing the old agent must not undo a restore.
	}
	if err := v.noteSource(); err != nil {
		return err
	}
	if prompt {
		return v.prompt()
	}
	if err := v.comeBack(); err != nil {
		return err
	}
	if err := v.advance(); err != nil || !v.running() || v.unread.prompts == 0 {
		return err
	}
	// The turn's start may have been missed.
	return v.place.MarkTurn(v.session.ID(), v.place.TurnShared(v.session.ID()))
}

// noteSource tells later commands and hooks where the agent stands.
func (v *visit) noteSource() error {
	if !v.working() && v.Event.Kind != agent.SessionEnd {
		return nil
	}
	from, _ := sourceOf(v.place.Store, v.session.ID())
	from.native, from.Path, from.Closed = v.native(), cmp.Or(v.Event.Transcript, from.Path), !v.working()
	if v.Event.Kind == agent.Prompt {
		from.Hooked = exists(v.adapter.Hooks(v.env, v.place.Root).Path)
	}
	return from.note(v.place.Store, v.session.ID())
}

func (v *visit) advance() error {
	switch v.Event.Kind {
	case agent.AfterTool, agent.SubagentEnd:
		return v.afterTool()
	case agent.TurnEnd:
		return v.turnEnd()
	case agent.SessionStart:
		return v.settle()
	case agent.SessionEnd:
		return v.sessionEnd()
	default:
		if !v.unread.news && !v.dirty {
			return nil
		}
		if err := v.read(); err != nil {
			return err
		}
		return v.flush(v.Cursor.Cut)
	}
}

func (v *visit) prompt() error {
	if again, err := v.repeated(); again || err != nil {
		return err
	}
	if err := v.comeBack(); err != nil {
		return err
	}
	if err := v.settle(); err != nil {
		return err
	}
	if state := v.state(); state.Turn.Running() {
		return nil // A wrapper such as sessgit run holds the turn.
	} else if state.Stopped {
		if _, err := v.w.Add(journal.Entry{Type: journal.TypeMeta, Meta: &journal.Meta{Stopped: new(false)}}); err != nil {
			return err
		}
	}
	in := session.Input{Prompt: v.Event.Prompt, ID: turnID(v.Event.PromptID), Mirrored: true}
	if v.unread.own != nil {
		in.Prompt = v.unread.own.Text
	}
	return v.tx.Begin(v.ctx, in)
}

// repeated reports whether the prompt starts no turn: it steers the running one,
// or the hook is installed twice.
func (v *visit) repeated() (bool, error) {
	if v.Event.PromptID != "" {
		return v.w.Has(turnID(v.Event.PromptID))
	}
	turn := v.state().Turn
	same := snapshot.Turn{Reply: turn.Prompt}.Replied(v.Event.Prompt) // which allows for a shortened text
	return same && v.running() && !v.away && v.awaiting() && v.unread.prompts == 0, nil
}

// settle commits all that came before a moment at which no turn can be running.
func (v *visit) settle() error {
	if !v.running() && !v.unread.news && !v.Background && !v.dirty {
		return nil
	}
	if err := v.read(); err != nil {
		return err
	}
	if v.running() {
		v.Background = false
		return v.endUnseen(journal.Interrupted, v.Cursor.Cut, true)
	}
	if !v.Background {
		return v.flush(v.Cursor.Cut)
	}
	v.Background, v.dirty = false, true
	return v.supplement(v.Cursor.Cut)
}

// supplement credits the latest turn with what the agent has changed since its end.
func (v *visit) supplement(upTo int64) error {
	changed, err := v.tx.Changed(v.ctx)
	if err != nil {
		return err
	}
	if !changed || v.state().Turn.Status == "" {
		return v.flush(upTo)
	}
	return v.stage(snapshot.Facts{Kind: snapshot.Supplement}, upTo, true)
}

func (v *visit) afterTool() error {
	if err := v.read(); err != nil {
		return err
	}
	if !v.running() {
		return v.supplement(v.Cursor.Cut)
	}
	changed, err := v.tx.Changed(v.ctx)
	if err != nil {
		return err
	}
	if !changed {
		return v.flush(v.Cursor.Cut)
	}
	return v.stage(snapshot.Facts{Kind: snapshot.Step, Description: v.Event.Tool}, v.Cursor.Cut, true)
}

func (v *visit) turnEnd() error {
	if err := v.awaitReply(); err != nil {
		return err
	}
	if err := v.read(); err != nil {
		return err
	}
	background := v.Background
	v.Background = v.Event.Background
	if !v.running() {
		if v.dirty = v.dirty || background != v.Background; background {
			return v.supplement(v.Cursor.Offset)
		}
		return v.flush(v.Cursor.Offset)
	}
	if err := v.standIn(); err != nil {
		return err
	}
	status, cause := v.Event.Status, v.Event.Error
	if status == journal.Completed && !v.awaiting() && (v.status == journal.Failed || v.status == journal.Interrupted) {
		status, cause = v.status, v.Cause
	}
	v.at = time.Time{} // The turn ends now.
	return v.end(status, cause, snapshot.Facts{}, v.Cursor.Offset, true)
}

// standIn keeps the prompt and reply of an agent that was told to write no transcript.
func (v *visit) standIn() error {
	if v.t != nil || v.Event.Reply == "" {
		return nil
	}
	prompt := v.state().Turn.Prompt
	v.Partial, v.Turn = true, v.state().Turn.ID
	return v.add(
		journal.NewMessage(journal.Message{Role: journal.User, Text: prompt, InputID: v.Event.PromptID}),
		journal.NewMessage(journal.Message{Role: journal.Assistant, Text: v.Event.Reply}),
	)
}

// awaitReply gives the agent a moment to write the reply that it has announced.
// One that comes later still becomes a supplement.
func (v *visit) awaitReply() error {
	for deadline := time.Now().Add(v.wait); v.Event.AwaitReply && !v.replied() && time.Now().Before(deadline); {
		time.Sleep(replyPoll)
		t, err := v.open()
		if err != nil {
			return err
		}
		if t == nil || v.t != nil && t.Size == v.t.Size {
			closeTranscript(t)
			continue
		}
		v.close()
		v.use(t)
		if err := v.look(); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) replied() bool {
	turn, reply := v.state().Turn, strings.TrimSpace(v.unread.reply)
	if reply == "" {
		return v.unread.prompts == 0 && turn.Replied(v.Event.Reply)
	}
	return v.unread.status == journal.Completed && strings.HasSuffix(strings.TrimSpace(v.Event.Reply), reply)
}

// sessionEnd also stores the bytes that follow the last turn.
func (v *visit) sessionEnd() error {
	if err := v.read(); err != nil {
		return err
	}
	upTo, background := v.Cursor.Offset, v.Background
	if v.Background = false; v.running() {
		return v.endUnseen(journal.Interrupted, upTo, true)
	}
	if v.dirty = v.dirty || background || upTo > v.stored.Size; background {
		return v.supplement(upTo)
	}
	return v.flush(upTo)
}
