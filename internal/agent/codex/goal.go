package codex

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/journal"
)

// A goal has no prompt. An event names it, and Codex then starts task after task
// with a message of its own. All of those rounds are one turn.

// longestGoal bounds the cursor.
const longestGoal = 4000

func isGoalRound(m journal.Message) bool {
	return m.Hidden && agent.HasAnyPrefix(m.Text, `<codex_internal_context source="goal"`, "<goal_context>")
}

// announcesGoal picks out the message that comes before a goal's first task, while
// the turn before is still the latest.
func announcesGoal(m journal.Message) bool {
	return agent.HasAnyPrefix(m.Text, `<codex_internal_context source="user_goal"`) && strings.Contains(m.Text, "User set the goal")
}

// noteGoal remembers a goal that the user has set or resumed. One that is set
// within a task goes on with that task's turn.
func noteGoal(d *agent.Decoder, goal agent.Object) {
	objective, status := goal.Str("objective"), cmp.Or(goal.Str("status"), "active")
	sum := agent.Checksum(objective + status + goal.Get("createdAt").Raw)
	switch {
	case status != "active":
		d.State.Goal = ""
	case sum != d.State.Sum && d.State.Phase == "":
		d.State.Goal = fmt.Sprintf("%.*s", longestGoal, objective)
	}
	d.State.Sum = sum
}

func goalRound(d *agent.Decoder, id, anchor string, p agent.Object, m journal.Message) {
	objective := d.State.Goal
	if d.Status == "" {
		objective = cmp.Or(objective, agent.Inside(m.Text, "objective"))
	}
	if objective == "" && d.Status != "" {
		diverge(d, id, false)
		d.Message(id, m)
		d.SetStatus(journal.Incomplete, "")
		if d.State.Phase == phaseOpening {
			d.State.Phase = phaseContinuing
		}
		return
	}
	d.State.Goal = ""
	startWrapped(d, id, anchor, p, strings.TrimSpace("/goal "+objective), m)
}
