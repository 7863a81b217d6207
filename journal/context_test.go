package journal_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
)

func say(id string) journal.Entry {
	e := journal.NewMessage(journal.Message{Role: journal.User, Text: id})
	e.ID = id
	return e
}

func compact(id, firstKept string) journal.Entry {
	return journal.Entry{ID: id, Type: journal.TypeCompaction, Summary: id, FirstKeptEntryID: firstKept}
}

func checkpoint(id string, messages ...journal.Message) journal.Entry {
	e := compact(id, "a")
	e.Messages = append([]journal.Message{}, messages...)
	return e
}

func texts(messages []journal.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return strings.Join(all, " ")
}

func TestWhichEntriesTheModelSees(t *testing.T) {
	a, b, c := say("a"), say("b"), say("c")
	for name, test := range map[string]struct {
		path []journal.Entry
		want string
	}{
		"no compaction": {[]journal.Entry{a, b, c}, "a b c"},
		"only messages and branch summaries": {[]journal.Entry{
			a, {Type: journal.TypeMessage}, {Type: journal.TypeCustom, Message: b.Message}, {Type: "other", Summary: "x"},
			{Type: journal.TypeBranchSummary, Summary: "tried"},
		}, "a tried"},
		"summary, kept, after":         {[]journal.Entry{a, b, compact("S", "b"), c}, "S b c"},
		"nothing kept":                 {[]journal.Entry{say(""), b, compact("S", ""), c}, "S c"},
		"kept id unknown":              {[]journal.Entry{a, compact("S", "x"), c}, "S c"},
		"kept id after the compaction": {[]journal.Entry{a, compact("S", "c"), b, c}, "S b c"},
		"kept id is no message":        {[]journal.Entry{a, {ID: "x", Type: journal.TypeCustom}, b, compact("S", "x")}, "S b"},
		"older compaction is silent":   {[]journal.Entry{a, compact("S", "a"), b, compact("T", "a"), c}, "T a b c"},
		"checkpoint":                   {[]journal.Entry{a, checkpoint("S", *b.Message), c}, "b c"},
		"empty checkpoint":             {[]journal.Entry{a, checkpoint("S"), c}, "c"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, texts(journal.BuildContext(test.path).Messages), test.want) })
	}
}

func TestModelAndToolsOutliveACompaction(t *testing.T) {
	path := []journal.Entry{
		{Type: journal.TypeModelChange, ModelName: "small"},
		{Type: journal.TypeActiveToolsChange, ActiveToolNames: []string{"a", "b"}},
		{Type: journal.TypeModelChange, ModelName: "big"},
		{Type: journal.TypeActiveToolsChange, ActiveToolNames: []string{"c"}},
		{Type: journal.TypeCompaction, Summary: "S", TokensBefore: 9},
		{Type: journal.TypeBranchSummary, Summary: "B", FromID: "x"},
	}
	equal(t, journal.BuildContext(path), journal.Context{Model: "big", ActiveTools: []string{"c"}, Messages: []journal.Message{
		{Role: journal.CompactionSummary, Text: "S", TokensBefore: 9},
		{Role: journal.BranchSummary, Text: "B", FromID: "x"},
	}})
	equal(t, journal.BuildContext(append(path, journal.Entry{Type: journal.TypeActiveToolsChange})).ActiveTools, []string{})
}

func TestAnEmptyContextHasNoNull(t *testing.T) {
	for _, c := range []journal.Context{journal.BuildContext(nil), journal.Context{}.Paired()} {
		data, err := json.Marshal(c)
		equal(t, err, nil)
		equal(t, string(data), `{"messages":[],"model":"","active_tools":[]}`)
	}
}

func TestContextsAreCopies(t *testing.T) {
	path := parse(t, sample)
	c := journal.BuildContext(path)
	c.Agent("", "").Messages[1].ToolCalls[0].Name = "changed"
	equal(t, c, journal.BuildContext(path))
	c.Messages[1].ToolCalls[0].Name, c.ActiveTools[0] = "changed", "changed"
	equal(t, format(t, path...), sample)
}

func TestAgentGetsSummariesAsUserText(t *testing.T) {
	agent := journal.BuildContext(parse(t, sample)).Agent("", "")
	equal(t, agent.Model, "big")
	for i, summary := range map[int]string{0: "It sleeps.", 3: "Not the sleep: 日本"} {
		if m := agent.Messages[i]; m.Role != journal.User || !strings.HasSuffix(m.Text, summary) {
			t.Errorf("message %d is %+v", i, m)
		}
	}
}

func TestSystemPrompt(t *testing.T) {
	for _, c := range [][3]string{{"base", "over", "base\n\nover"}, {"base", " \n", "base"}, {"", "over", "over"}, {"", "", ""}} {
		equal(t, journal.Context{}.Agent(c[0], c[1]).SystemPrompt, c[2])
	}
}

func calls(ids ...string) journal.Message {
	m := journal.Message{Role: journal.Assistant}
	for _, id := range ids {
		m.ToolCalls = append(m.ToolCalls, journal.ToolCall{ID: id, Name: "run"})
	}
	return m
}

func result(id string) journal.Message {
	return journal.Message{Role: journal.ToolResult, ToolCallID: id, Name: "run", Text: "output " + id}
}

// outline gives each message as its role's first letter; a result as its call's
// id, with "!" if it is marked as interrupted.
func outline(messages []journal.Message) string {
	var words []string
	for _, m := range messages {
		switch {
		case m.Role != journal.ToolResult:
			words = append(words, string(m.Role[:1]))
		case m.IsError && strings.HasPrefix(m.Text, "interrupted"):
			words = append(words, m.ToolCallID+"!")
		default:
			words = append(words, m.ToolCallID)
		}
	}
	return strings.Join(words, " ")
}

func TestPaired(t *testing.T) {
	user := journal.Message{Role: journal.User}
	for want, messages := range map[string][]journal.Message{
		"a 2 1 u":    {calls("1", "2"), result("2"), result("1"), user},
		"a 1 2 u":    {calls("1", "2"), result("1"), user, result("2")},
		"a 2 1!":     {calls("1", "2"), result("2")},
		"a 1 u":      {calls("1"), result("1"), result("1")},
		"u a 1!":     {result("1"), calls("1")},
		"a 1! u a 1": {calls("1"), user, calls("1"), result("1")},
		"a 1 1!":     {calls("1", "1"), result("1")},
	} {
		equal(t, outline(journal.Context{Messages: messages}.Paired().Messages), want)
	}
}

func TestACompactionBetweenResultsIsPairedAtEveryCut(t *testing.T) {
	for firstKept, wants := range map[string][]string{
		"":      {"u", "u a 1! 2!", "u a 1 2!", "u", "u u", "u u a"},
		"calls": {"u", "u a 1! 2!", "u a 1 2!", "u a 1 2!", "u a 1 2", "u a 1 2 a"},
	} {
		path := []journal.Entry{
			say("go"), journal.NewMessage(calls("1", "2")), journal.NewMessage(result("1")),
			compact("S", firstKept), journal.NewMessage(result("2")), journal.NewMessage(calls()),
		}
		path[1].ID = "calls"
		for i, want := range wants {
			equal(t, outline(journal.BuildContext(path[:i+1]).Agent("", "").Messages), want)
		}
		if all := texts(journal.BuildContext(path).Paired().Messages); !strings.Contains(all, "output 2") {
			t.Errorf("the second result is lost from %q", all)
		}
	}
}
