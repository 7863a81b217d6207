package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/history"
	"github.com/sessgit/sessgit/journal"
)

// translator reads a rollout. In the cursor's state, Phase is where the current
// task stands; Last is the thread whose records these are; Recent has the leaf
// before each of the latest prompts; Pending is the anchor after a history that
// sessgit wrote; Flag says that tokens come in records of their own; Number is
// the offset up to which a fork repeats its source; and Sum is the checksum of the goal.
type translator struct {
	t       *agent.Transcript
	rewind  bool
	missing error // why the earlier history could not be read
}

const (
	phaseOpening    = "opening"    // a task has started, and has no prompt so far
	phaseRunning    = "running"    // a further prompt steers it
	phaseContinuing = "continuing" // a task without a prompt goes on with the latest turn
	maxRollback     = 16
)

func (tr *translator) translate(d *agent.Decoder, r agent.Object) {
	kind, p := r.Str("type"), agent.Fields(r.Get("payload"))
	if kind == "session_meta" {
		tr.meta(d, p)
	}
	d.Inherited = tr.inherited(d, p)
	switch kind {
	case "response_item":
		if r.Get("metadata").Get("compaction_output").Bool() {
			break
		}
		m, prompt, ok := message(p)
		if announcesGoal(m) {
			return
		}
		if ok {
			responseItem(d, itemID(d, p, m.Role), p, m, prompt)
		} else {
			builtIn(d, p)
		}
	case "compacted":
		compacted(d, p)
	case "token_usage_record":
		d.State.Flag = true
		u := usage(p.Get("usage"))
		addUsage(d, "usage-"+cmp.Or(p.Str("response_id"), usageID(d, u)), &u)
	case "turn_context":
		d.Model = cmp.Or(p.Str("model"), d.Model)
	case "event_msg":
		if !event(d, p) {
			return
		}
	default:
		return
	}
	if d.State.Phase != phaseOpening {
		d.Keep()
	}
}

func (tr *translator) meta(d *agent.Decoder, p agent.Object) {
	// An upgraded file has a history mode too, but only running totals. Those of a fork go on from its source's.
	d.State.Flag = d.State.Flag || p.Has("history_mode") && p.Str("forked_from_id") != ""
	if mode := p.Str("history_mode"); mode != "" && mode != "paginated" && mode != "legacy" {
		d.Problemf("history mode %.40q is newer than this sessgit: what is known is read, upgrade for the rest", mode)
	}
	if p.Str("originator") == originator && d.Records == 1 {
		d.State.Pending = "handover-" + p.Str("timestamp")
	}
	switch offset := d.Record.Start.Offset; {
	case offset < tr.t.Base:
		d.State.Last = cmp.Or(p.Str("session_id"), p.Str("id"))
	case d.State.Last == tr.t.NativeID && offset > tr.t.Base:
		// The source's header, among the records that an old fork copied.
	default:
		tr.ownMeta(d, p)
	}
}

func (tr *translator) ownMeta(d *agent.Decoder, p agent.Object) {
	d.State.Last, d.State.Phase = tr.t.NativeID, ""
	switch {
	case tr.missing != nil:
		d.Problemf("the earlier history is missing (%v): put that rollout beside this one to read it too", tr.missing)
	case tr.rewind:
		d.Replaying = true
	case tr.t.ForkedFrom != "" && !p.Get("history_base").IsObject() && !d.State.Flag:
		d.State.Number = copiedUntil(tr.t)
	}
}

func (tr *translator) inherited(d *agent.Decoder, p agent.Object) bool {
	if tr.t.ForkedFrom == "" {
		return false
	}
	if thread := p.Str("thread_id"); thread != "" && p.Has("usage") {
		return thread != tr.t.NativeID && p.Str("session_id") != tr.t.NativeID
	}
	return d.State.Last != tr.t.NativeID || d.Record.Start.Offset < d.State.Number
}

// itemID is the item's own id. Early versions gave none.
func itemID(d *agent.Decoder, p agent.Object, role journal.Role) string {
	if id := p.Str("id"); id != "" {
		return id
	}
	return d.ContentID(string(role), p.Str("call_id")+content(p.Get("content")).Text+content(p.Get("summary")).Text)
}

func usageID(d *agent.Decoder, u journal.Usage) string {
	return d.ContentID(string(journal.TypeUsage), fmt.Sprint(u.Input+u.CacheRead+u.CacheWrite, u.Output))
}

// diverge moves the leaf where a file stops repeating what the session holds.
// Codex rewinds by starting a file that shares the history up to there.
func diverge(d *agent.Decoder, id string, prompt bool) {
	if d.Replaying && !d.Taken(id) && (prompt || d.Status != journal.Incomplete) {
		d.Replaying = false
		d.Rewind(d.Leaf)
	}
}

func addUsage(d *agent.Decoder, id string, u *journal.Usage) {
	if !d.Taken(id) {
		diverge(d, id, false)
		d.Usage(id, u)
	}
}

func responseItem(d *agent.Decoder, id string, p agent.Object, m journal.Message, prompt bool) {
	anchor := d.State.Pending
	if anchor != "" && d.State.Phase == "" && d.Model == "" {
		// Codex has not run yet, so sessgit wrote this. A session that has the
		// anchor has the message too, under the id that it had before the hand-over.
		if d.Taken(anchor) {
			d.Leaf, d.Replaying = anchor, true
			return
		}
		anchor = ""
	}
	switch running := d.State.Phase == phaseRunning; {
	case prompt && !running:
		startTurn(d, id, anchor, p, m)
	case isGoalRound(m) && !running:
		goalRound(d, id, anchor, p, m)
	case m.Hidden && agent.HasAnyPrefix(m.Text, "<user_shell_command>") && !running && d.State.Phase != phaseContinuing:
		startWrapped(d, id, anchor, p, "!"+agent.Inside(commandOf(m.Text), "command"), m)
		d.SetStatus(journal.Completed, "")
	default:
		goOn(d, id, m, prompt)
	}
}

// commandOf leaves out the output of a command that the user ran, which may hold any tag.
func commandOf(text string) string {
	command, _, _ := strings.Cut(text, "\n<result>")
	return command
}

// goOn adds a message to the latest turn.
func goOn(d *agent.Decoder, id string, m journal.Message, prompt bool) {
	diverge(d, id, prompt)
	if prompt {
		m.InputID = id
	}
	d.Message(id, m)
	if m.Role == journal.Assistant && m.Text != "" {
		// Stop fires before task_complete is written.
		d.SetStatus(journal.Completed, "")
	} else if len(m.ToolCalls) > 0 {
		d.SetStatus(journal.Incomplete, "")
	}
}

func startTurn(d *agent.Decoder, id, anchor string, p agent.Object, m journal.Message) {
	diverge(d, id, true)
	if anchor != "" {
		d.State.Pending = ""
	}
	if d.State.Phase != "" {
		d.State.Phase = phaseRunning
	}
	d.State.Recent = agent.Push(d.State.Recent, cmp.Or(anchor, d.Leaf), maxRollback)
	m.InputID = p.Get(passthrough).Get("turn_id").Str
	d.Prompt(id, anchor, m)
}

// startWrapped starts a turn with what the user typed, though the model got m in its place.
func startWrapped(d *agent.Decoder, id, anchor string, p agent.Object, prompt string, m journal.Message) {
	// A session that an earlier release recorded has m under the id itself, and no more.
	follows := !d.Taken(id) || d.Taken(id+"-text")
	startTurn(d, id, anchor, p, journal.Message{Text: prompt})
	if follows {
		d.Message(id+"-text", m)
	}
}

func compacted(d *agent.Decoder, p agent.Object) {
	id := p.Str("id")
	if id == "" {
		id = d.ContentID(string(journal.TypeCompaction), p.Str("message"))
	}
	diverge(d, id, false)
	if isSealed(p) {
		// No other model can read the summary, so the earlier work stays in the context in its place.
		d.Add(id, journal.Entry{Type: journal.TypeCustom, CustomType: history.CustomSealedCompaction})
		return
	}
	e := journal.Entry{Type: journal.TypeCompaction, Summary: p.Str("message")}
	for item := range agent.Objects(p.Get("replacement_history")) {
		// Only what was said is kept here: calls and their results never are.
		if m, _, ok := message(item); ok && m.Text != "" && m.Role != journal.ToolResult {
			e.Messages = append(e.Messages, m)
		}
	}
	if e.Messages != nil && e.Summary != "" && !slices.ContainsFunc(e.Messages, func(m journal.Message) bool { return m.Text == e.Summary }) {
		e.Messages = append(e.Messages, journal.Message{Role: journal.User, Text: e.Summary, Hidden: true})
	}
	d.Add(id, e)
}

// isSealed reports whether a compaction's summary is encrypted.
func isSealed(p agent.Object) bool {
	for item := range agent.Objects(p.Get("replacement_history")) {
		if strings.Contains(item.Str("type"), "compaction") {
			return p.Str("message") == ""
		}
	}
	return false
}

// event reads an event_msg, and reports whether it belongs to the latest turn.
func event(d *agent.Decoder, p agent.Object) bool {
	switch kind := p.Str("type"); kind {
	case "task_started", "turn_started":
		d.State.Phase = phaseOpening
	case "task_complete", "turn_complete", "turn_aborted":
		endTask(d, kind, p.Get("error"))
	case "token_count":
		if !d.State.Flag {
			total := usage(p.Get("info").Get("total_token_usage"))
			if more := growth(d, total); more != nil {
				addUsage(d, usageID(d, total), more)
			}
		}
	case "error":
		if d.State.Phase != phaseOpening {
			d.SetStatus(journal.Failed, p.Str("message"))
		}
	case "thread_name_updated":
		d.SetTitle(p.Str("thread_name"))
	case "thread_goal_updated":
		noteGoal(d, agent.Fields(p.Get("goal")))
		return d.State.Goal == ""
	case "thread_rolled_back":
		rollBack(d, int(min(p.Count("num_turns"), maxRollback+1)))
		return false
	case "user_message", "thread_settings_applied":
		return false // either can come before the turn that it tells of
	}
	return true
}

func endTask(d *agent.Decoder, kind string, cause gjson.Result) {
	switch {
	case d.State.Phase == phaseOpening:
		// A task without a prompt, such as a compaction, says nothing of the turn before.
	case kind == "turn_aborted":
		d.SetStatus(journal.Interrupted, "")
	case cause.Type != gjson.Null:
		d.SetStatus(journal.Failed, cmp.Or(cause.Get("message").Str, cause.String()))
	case d.Status != journal.Failed: // Early versions tell of the error in an event of its own.
		d.SetStatus(journal.Completed, "")
	}
	d.State.Phase = ""
}

// rollBack is how early versions rewound, within one file.
func rollBack(d *agent.Decoder, turns int) {
	kept := len(d.State.Recent) - turns
	switch {
	case turns == 0:
	case kept < 0 || d.State.Recent[kept] != "" && !d.Taken(d.State.Recent[kept]):
		d.Problemf("the rewind goes too far back to follow: its turns stay in the conversation")
	default:
		d.Rewind(d.State.Recent[kept])
		d.State.Recent = d.State.Recent[:kept]
	}
}
