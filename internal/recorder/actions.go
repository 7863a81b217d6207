package recorder

import (
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/snapshot"
)

// These are the actions of [transitions]. Only [mirror.on] chooses among them.

func (m *mirror) rejoin() error {
	if agentRuns(m.turn()) {
		if err := m.add(m.session().Closing(journal.Interrupted, "the agent went on in an earlier session")...); err != nil {
			return err
		}
		if err := m.commit(snapshot.Facts{Kind: snapshot.Delta, Late: m.tx != nil}, fromWorkspace); err != nil {
			return err
		}
	}
	m.progress.Turn = m.turn().ID
	if err := m.moveLeaf(m.progress.Leaf); err != nil {
		return err
	}
	m.markUnstaged(notes)
	return m.setHarness(m.stream.Agent)
}

func (m *mirror) beginFromHook(in session.Input) error {
	if m.session().Stopped {
		if _, err := m.w.Add(journal.Entry{Type: journal.TypeMeta, Meta: &journal.Meta{Stopped: new(false)}}); err != nil {
			return err
		}
	}
	return m.tx.Begin(m.ctx, in)
}

func (m *mirror) beginFromItem(prompt agent.Item) error {
	taken, err := m.w.Has(turnID(prompt.ID))
	if err != nil {
		return err
	}
	start := journal.Entry{Type: journal.TypeTurnStart, At: prompt.At, Detached: true}
	if !taken {
		start.ID = turnID(prompt.ID)
	}
	m.added++
	return m.add(start)
}

// flush stages what came after the latest snapshot, if anything did.
func (m *mirror) flush(upTo int64) error {
	if m.unstaged == none {
		return nil
	}
	facts := snapshot.Facts{Kind: snapshot.Meta, Description: "More of the agent's transcript"}
	if m.unstaged == conversation && m.turn().Status != "" && !m.progress.Rewound {
		facts = snapshot.Facts{Kind: snapshot.Supplement}
	}
	return m.stage(facts, upTo, fromParent)
}

// supplement credits the latest turn with what the agent has changed since its end.
func (m *mirror) supplement(upTo int64) error {
	if m.turn().Status == "" { // There is none, or its holder will record the files.
		return m.flush(upTo)
	}
	return m.stageIfChanged(snapshot.Facts{Kind: snapshot.Supplement}, upTo)
}

func (m *mirror) stageIfChanged(facts snapshot.Facts, upTo int64) error {
	changed, err := m.tx.Changed(m.ctx)
	if err != nil {
		return err
	}
	if !changed {
		return m.flush(upTo)
	}
	return m.stage(facts, upTo, fromWorkspace)
}

func (m *mirror) endFromHook(d details) error {
	status, cause := m.outcome()
	if d.status != journal.Completed || status != journal.Failed && status != journal.Interrupted {
		status, cause = d.status, d.cause
	}
	m.at = time.Time{} // The turn ends now.
	return m.endTurn(status, cause, snapshot.Facts{}, d.upTo, fromWorkspace)
}

func (m *mirror) endUnseen(d details) error {
	status, cause := m.outcome()
	if status == "" {
		status = d.status
	}
	return m.endTurn(status, cause, snapshot.Facts{Late: d.files == fromWorkspace && m.tx != nil}, d.upTo, d.files)
}

// outcome is how the session's latest turn has ended in the transcript, or empty.
func (m *mirror) outcome() (status journal.Status, cause string) {
	if m.promptUnread() || m.status == journal.Incomplete || m.status == "" {
		return "", ""
	}
	return m.status, m.progress.Cause
}

func (m *mirror) endTurn(status journal.Status, cause string, facts snapshot.Facts, upTo int64, files fileSource) error {
	if err := m.add(m.session().Closing(status, cause)...); err != nil {
		return err
	}
	facts.Kind, facts.Complete = snapshot.Delta, true
	return m.stage(facts, upTo, files)
}
