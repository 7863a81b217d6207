package acp

import "slices"

const (
	methodPermission = "session/request_permission"
	methodElicit     = "elicitation/create"
)

// question is an agent's request that the editor has yet to answer.
type question struct {
	message // as the editor got it, but with the agent's id
	agent   *agent
	thread  *thread // nil if it is about none of ours
}

// ask relays an agent's request.
func (p *proxy) ask(a *agent, t *thread, m message) {
	if m.method == methodPermission {
		// Leaving plan mode is asked as a permission whose options are modes.
		options := m.params.items("options")
		if allowed := slices.DeleteFunc(slices.Clone(options), func(o raw) bool { return a.ceiling.exceededBy(o.text("optionId")) }); len(allowed) < len(options) {
			m = m.withParam("options", array(allowed...))
		}
		if t != nil {
			t.recorder.add(t.scribe.permission(m.params.at("toolCall"))...)
		}
	}
	if about := a.pending[m.params.at("requestId")].editorID; about != "" {
		m = m.withParam("requestId", about)
	}
	id := p.nextID()
	p.questions[id] = question{message: m, agent: a, thread: t}
	if t == nil || t.turn == nil || !t.turn.cancelled || !p.dismiss(id) {
		p.editor.push(m.line.with("id", id))
	}
}

// answerQuestion relays the editor's response, unless the agent has had one.
func (p *proxy) answerQuestion(m message) {
	q, open := p.questions[m.id]
	if !open {
		return
	}
	if q.method == methodPermission && m.failure() == nil && !q.offered(m.result.at("outcome")) {
		p.dismiss(m.id)
		return
	}
	delete(p.questions, m.id)
	if q.method == "terminal/output" && q.thread != nil && m.failure() == nil {
		q.thread.scribe.terminals[q.params.text("terminalId")] = m.result.text("output")
	}
	q.agent.out.push(m.line.with("id", q.id))
}

func (q question) offered(outcome raw) bool {
	return outcome.text("outcome") == "cancelled" ||
		slices.ContainsFunc(q.params.items("options"), func(o raw) bool { return o.text("optionId") == outcome.text("optionId") })
}

// releaseQuestions frees a turn that waits for the user, which could not see a cancel.
func (p *proxy) releaseQuestions(t *thread) {
	for id, q := range p.questions {
		if q.thread == t {
			p.dismiss(id)
		}
	}
}

// dismiss answers a question to the user as cancelled, and reports whether it was one.
func (p *proxy) dismiss(id raw) bool {
	q := p.questions[id]
	switch q.method {
	case methodPermission:
		q.agent.out.push(response(q.id, `{"outcome":{"outcome":"cancelled"}}`, nil))
	case methodElicit:
		q.agent.out.push(response(q.id, `{"action":"cancel"}`, nil))
	default:
		return false
	}
	delete(p.questions, id)
	return true
}

// withdraw relays an agent's $/cancel_request.
func (p *proxy) withdraw(a *agent, m message) {
	for id, q := range p.questions {
		if q.agent == a && sameID(q.id, m.params.at("requestId")) {
			p.editor.push(m.withParam("requestId", id).line)
		}
	}
}
