package history

import (
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/snapshot"
)

// Parting is where two conversations part.
type Parting struct {
	Shared int `json:"shared_messages"`
	// Next is the message that follows on each side, or nil where that side ends.
	Next [2]*journal.Message `json:"next"`
}

// PartingOf compares two conversations by what was said, so that forks which were
// given one prompt part at the answer.
func PartingOf(s *snapshot.Store, a, b snapshot.Snapshot) (p Parting, err error) {
	var sides [2][]*journal.Message
	for i, snap := range []snapshot.Snapshot{a, b} {
		path, err := s.Path(snap)
		if err != nil {
			return p, err
		}
		for _, e := range path {
			if e.Message != nil && !e.Message.Hidden {
				sides[i] = append(sides[i], e.Message)
			}
		}
	}
	for p.Shared < min(len(sides[0]), len(sides[1])) && sameWords(sides[0][p.Shared], sides[1][p.Shared]) {
		p.Shared++
	}
	for i, side := range sides {
		if p.Shared < len(side) {
			p.Next[i] = side[p.Shared]
		}
	}
	return p, nil
}

func sameWords(a, b *journal.Message) bool {
	return a.Role == b.Role && Words(a) == Words(b)
}

// Words is a message's text, followed by the tools that it calls.
func Words(m *journal.Message) string {
	text := m.Text
	for _, call := range m.ToolCalls {
		text += "\n" + call.Name + " " + call.Arguments
	}
	return text
}
