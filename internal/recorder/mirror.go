package recorder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// copyChunk is how many of a transcript's bytes are held at a time.
const copyChunk = 1 << 20

// mirror copies what is new in a transcript into a session.
type mirror struct {
	progress
	w      *snapshot.Writer
	t      *agent.Transcript // nil while the agent has written none
	report func(Problem)
	// capture stages a snapshot with the workspace's files. Where it is nil, every
	// snapshot keeps the files of the one before.
	capture func(snapshot.Facts) error
	live    bool // the agent is running
	// tick, if set, runs at each entry, and can stop the reading.
	tick func() error

	stored snapshot.Native // the stream that the bytes go to
	// away means that the session has gone elsewhere since it last followed this
	// transcript, by a restore or a hand-over.
	away   bool
	status journal.Status // of the transcript's latest turn
	at     time.Time      // of the latest item
	offset int64          // of the record that gave the latest entry
	ahead  int            // prompts still to come
	added  int            // entries and turns, in all
	dirty  bool           // something waits for a snapshot
	late   bool           // and it is part of the conversation
	buffer []byte
	err    error // from a look-up of an id
}

// newMirror picks up where the session last was in n's transcript.
func (r *Recorder) newMirror(w *snapshot.Writer, n native, t *agent.Transcript) (*mirror, error) {
	b := w.Branch()
	m := &mirror{w: w, report: r.report, stored: b.State.Native, offset: -1}
	if !n.open(m.stored) {
		snapshots, err := r.Store.Snapshots()
		if err != nil {
			return nil, err
		}
		if m.away = m.stored.Agent != "" || b.State.Jumps > 0; m.away {
			if m.stored, err = lastOpen(snapshots, b.Tip, n); err != nil {
				return nil, err
			}
		}
		m.stored.Agent, m.stored.ID = n.Agent, n.ID
	}
	var readable bool
	if m.progress, readable = progressOf(m.stored); !readable {
		m.stored.Size = 0
	}
	m.Partial = m.Partial || !m.away && m.Leaf != b.State.Leaf
	m.use(t)
	return m, nil
}

// use sets the transcript. One that was rewritten is a new stream, read from its start.
func (m *mirror) use(t *agent.Transcript) {
	if m.t = t; t != nil {
		if !m.continues(t, m.stored.Size) {
			m.Cursor, m.Tail, m.stored.Size = agent.Cursor{}, 0, 0
		}
		m.stored.Path = t.Path
	}
	m.status = m.Cursor.Status
}

func (m *mirror) state() snapshot.State { return m.w.Branch().State }

// running reports whether a turn is open that is the agent's to end.
func (m *mirror) running() bool {
	turn := m.state().Turn
	return turn.Running() && turn.Detached
}

// awaiting reports whether the session's latest turn has yet to show in the transcript.
func (m *mirror) awaiting() bool { return m.state().Turn.ID != m.Turn }

func (m *mirror) options() agent.Options {
	return agent.Options{Live: m.live, Taken: func(id string) bool {
		taken, err := m.w.Has(id)
		m.err = cmp.Or(m.err, err)
		return taken
	}}
}

// comeBack follows the transcript again, from where the session left it.
func (m *mirror) comeBack() error {
	if !m.away {
		return nil
	}
	if m.running() {
		if err := m.add(m.state().Closing(journal.Interrupted, "the agent went on in an earlier session")...); err != nil {
			return err
		}
		if err := m.commit(snapshot.Facts{Kind: snapshot.Delta, Late: m.capture != nil}, true); err != nil {
			return err
		}
	}
	m.away, m.Turn, m.Background = false, m.state().Turn.ID, false
	if err := m.moveLeaf(m.Leaf); err != nil {
		return err
	}
	m.dirty = true
	return m.setHarness(m.stored.Agent)
}

func (m *mirror) setHarness(name string) error {
	if m.state().Harness == name {
		return nil
	}
	return m.add(journal.Entry{Type: journal.TypeMeta, Meta: &journal.Meta{Harness: &name}})
}

func (m *mirror) add(entries ...journal.Entry) error {
	for i := range entries {
		entries[i].At = cmp.Or(entries[i].At, m.at)
	}
	m.dirty = true
	_, err := m.w.Add(entries...)
	return err
}

// read takes in all that is new. It leaves the last turn as it finds it.
func (m *mirror) read() error {
	if m.t == nil {
		return nil
	}
	for item, err := range m.items() {
		if err = cmp.Or(err, m.err); err == nil {
			err = m.take(item)
		}
		if err != nil {
			return err
		}
	}
	return m.err
}

func (m *mirror) items() iter.Seq2[agent.Item, error] {
	if m.state().Sequence == 0 && m.t.Size > copyChunk {
		return decodeAhead(m.t, &m.Cursor, agent.Options{Live: m.live}) // No id is taken yet.
	}
	return m.t.Decode(&m.Cursor, m.options())
}

func (m *mirror) take(item agent.Item) (err error) {
	switch item.Kind {
	case agent.TurnStart:
		return m.startTurn(item)
	case agent.Rewind:
		return m.rewind(item)
	case agent.Entry:
		if m.at = item.At; m.tick != nil {
			err = m.tick()
		}
		return cmp.Or(err, m.addEntry(item))
	case agent.Status:
		m.status, m.Cause = item.Status, item.Text
	case agent.Title:
		if item.Text != m.state().Title {
			return m.add(journal.Entry{Type: journal.TypeMeta, At: item.At, Meta: &journal.Meta{Title: &item.Text}})
		}
	case agent.Problem:
		m.report(Problem{m.t.Path, item.Line, item.Text})
	case agent.Subagent:
		// The child session names its parent; the tool's result names the child.
	}
	return nil
}

func (m *mirror) addEntry(item agent.Item) error {
	e := item.Entry
	if err := m.add(e); errors.Is(err, journal.ErrInvalid) {
		m.report(Problem{m.t.Path, item.Line, fmt.Sprintf("%v: the record is left out of the conversation", errors.Unwrap(err))})
		return nil
	} else if err != nil {
		return err
	}
	m.added, m.late, m.offset = m.added+1, true, item.Offset
	if e.Message != nil && e.Message.Role == journal.Assistant {
		m.Final = e.Message.StopReason != ""
	}
	spent := e.Usage != nil || e.Message != nil && e.Message.Usage != nil
	if m.Own = m.Own || spent && !item.Inherited; spent && !m.Own {
		if err := m.w.Inherit(); err != nil {
			return err
		}
	}
	if m.Cursor.Cut-m.stored.Size < copyChunk {
		return nil
	}
	return m.store(m.Cursor.Cut) // which also moves the entries out of memory
}

// turnID names the turn of a prompt that has an id, so that the hook and the
// transcript agree on it.
func turnID(promptID string) string {
	if promptID == "" {
		return ""
	}
	return "turn-" + promptID
}

// owns reports whether the session's latest turn was begun for this prompt.
func (m *mirror) owns(prompt agent.Item) bool {
	turn := m.state().Turn
	switch {
	case turn.Running():
		return m.awaiting() || !turn.Detached
	case !m.awaiting() || m.Rewound:
		return false
	}
	return turn.ID == turnID(prompt.ID) || turn.Detached && turn.Prompt == prompt.Text && turn.Reply == ""
}

func (m *mirror) startTurn(item agent.Item) error {
	if !m.owns(item) {
		if err := m.endBefore(item); err != nil {
			return err
		}
		start := journal.Entry{Type: journal.TypeTurnStart, At: item.At, Detached: true}
		if taken, err := m.w.Has(turnID(item.ID)); err != nil {
			return err
		} else if !taken {
			start.ID = turnID(item.ID)
		}
		if err := m.add(start); err != nil {
			return err
		}
		m.added, m.Background = m.added+1, false
	}
	m.ahead--
	m.Turn, m.status, m.Cause, m.Rewound, m.Final = m.state().Turn.ID, journal.Incomplete, "", false, false
	return nil
}

func (m *mirror) rewind(item agent.Item) error {
	if item.ID == m.state().Leaf {
		return nil
	}
	if !m.state().Turn.Running() || !m.awaiting() {
		if err := m.endBefore(item); err != nil {
			return err
		}
	}
	m.added++
	return m.moveLeaf(item.ID)
}

func (m *mirror) moveLeaf(to string) error {
	if to == m.state().Leaf {
		return nil
	}
	m.Rewound = true
	return m.add(journal.Entry{Type: journal.TypeLeaf, LeafID: to})
}

// endBefore commits the turn that the transcript leaves at item. No hook marked
// its end, so the files are still its own only if no other turn has followed.
func (m *mirror) endBefore(item agent.Item) error {
	if m.state().Turn.Number == 0 {
		return nil // What sets the scene goes with the first turn.
	}
	m.Cursor.Cut = item.Cut
	// A record with several turns in it cannot be cut between them.
	partial := m.Partial
	m.Partial = partial || item.Offset == m.offset
	defer func() { m.Partial = partial }()
	if m.running() {
		return m.endUnseen(journal.Interrupted, item.Cut, m.ahead <= 0)
	}
	return m.flush(item.Cut)
}

// endUnseen ends the running turn as the transcript has it, or else as unfinished.
func (m *mirror) endUnseen(unfinished journal.Status, upTo int64, files bool) error {
	status, cause := m.status, m.Cause
	if m.awaiting() || status == journal.Incomplete || status == "" {
		status, cause = unfinished, ""
	}
	files = files && m.capture != nil
	return m.end(status, cause, snapshot.Facts{Late: files}, upTo, files)
}

func (m *mirror) end(status journal.Status, cause string, facts snapshot.Facts, upTo int64, files bool) error {
	if err := m.add(m.state().Closing(status, cause)...); err != nil {
		return err
	}
	facts.Kind, facts.Complete = snapshot.Delta, true
	return m.stage(facts, upTo, files)
}

// flush stages what came after the latest snapshot, if anything did.
func (m *mirror) flush(upTo int64) error {
	if !m.dirty {
		return nil
	}
	facts := snapshot.Facts{Kind: snapshot.Meta, Description: "More of the agent's transcript"}
	if turn := m.state().Turn; m.late && turn.Status != "" && !m.Rewound {
		facts = snapshot.Facts{Kind: snapshot.Supplement}
	}
	return m.stage(facts, upTo, false)
}

// stage makes a snapshot that holds the transcript up to an offset.
func (m *mirror) stage(facts snapshot.Facts, upTo int64, files bool) error {
	if err := m.store(upTo); err != nil {
		return err
	}
	if err := m.saveProgress(); err != nil {
		return err
	}
	return m.commit(facts, files)
}

func (m *mirror) commit(facts snapshot.Facts, files bool) error {
	m.dirty, m.late = false, false
	if files && m.capture != nil {
		return m.capture(facts)
	}
	facts.At = m.at
	_, err := m.w.Stage(facts, snapshot.Files{})
	return err
}

// store adds the transcript's bytes up to an offset to its stream.
func (m *mirror) store(upTo int64) error {
	if m.stored.Size == 0 {
		m.stored.Stream = ""
	}
	if err := m.w.SetNative(m.stored); err != nil {
		return err
	}
	for at := m.stored.Size; m.t != nil && at < upTo; at += int64(len(m.buffer)) {
		size := int(min(upTo-at, copyChunk))
		if cap(m.buffer) < size {
			m.buffer = make([]byte, size)
		}
		m.buffer = m.buffer[:size]
		if _, err := m.t.ReadAt(m.buffer, at); err != nil {
			return fmt.Errorf("read %s: %w", m.t.Path, err)
		}
		if err := m.w.AppendNative(m.buffer); err != nil {
			return err
		}
	}
	m.stored = m.state().Native
	return nil
}

func (m *mirror) saveProgress() (err error) {
	m.Leaf, m.stored.Leaf = m.state().Leaf, ""
	if behind := m.Cursor.Replaying && m.Cursor.Leaf != m.Leaf; !m.Partial && !behind {
		m.stored.Leaf = m.Leaf
	}
	if m.t != nil {
		m.Tail = tailOf(m.t, max(m.Cursor.Offset, m.stored.Size))
	}
	if m.stored.Cursor, err = json.Marshal(m.progress); err != nil {
		return err
	}
	return m.w.SetNative(m.stored)
}
