// Package storagetest is the contract that every journal.Storage must keep.
package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sessgit/sessgit/journal"
)

// Run tests the storages that open returns, each with an empty tree. They may
// fill in Sequence and At, and may list records that stand outside the tree.
func Run(t *testing.T, open func(t *testing.T) journal.Storage) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(subject)
	}{
		{"Empty", testEmpty},
		{"AppendKeepsTheGivenParent", testParents},
		{"FollowHangsUnderTheLeaf", testFollow},
		{"RefusedBatchChangesNothing", testRefusals},
		{"UnknownID", testUnknownID},
		{"SetLeaf", testSetLeaf},
		{"RecordsStayOutsideTheTree", testRecords},
		{"Copies", testCopies},
		{"AppendCompaction", testCompaction},
		{"MoveTo", testMoveTo},
		{"ImportKeepsEveryField", testImport},
		{"Concurrent", testConcurrent},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(subject{t, open(t)}) })
	}
}

// subject is a storage under test.
type subject struct {
	*testing.T
	storage journal.Storage
}

func node(id, parent string) journal.Entry {
	e := follower(id)
	e.ParentID, e.Follow = parent, false
	return e
}

func follower(id string) journal.Entry {
	e := journal.NewMessage(journal.Message{Role: journal.User, Text: "text of " + id})
	e.ID = id
	return e
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s subject) add(entries ...journal.Entry) {
	s.Helper()
	s.must(s.storage.Append(s.Context(), entries...))
}

func (s subject) branch(id string) []journal.Entry {
	s.Helper()
	path, err := s.storage.GetBranch(s.Context(), id)
	s.must(err)
	return path
}

func (s subject) nodes() []journal.Entry {
	s.Helper()
	entries, err := journal.List(s.Context(), s.storage)
	s.must(err)
	return slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.InTree() })
}

func (s subject) wantIDs(entries []journal.Entry, want ...string) {
	s.Helper()
	got := make([]string, len(entries))
	for i, e := range entries {
		got[i] = e.ID
	}
	if !slices.Equal(got, want) {
		s.Fatalf("ids are %q, want %q", got, want)
	}
}

// wantCurrent checks the current branch and the leaf at its end.
func (s subject) wantCurrent(want ...string) {
	s.Helper()
	s.wantIDs(s.branch(""), want...)
	leaf, err := s.storage.Leaf(s.Context())
	s.must(err)
	if len(want) == 0 && leaf != "" || len(want) > 0 && leaf != want[len(want)-1] {
		s.Fatalf("the leaf is %q, want the end of %q", leaf, want)
	}
}

func (s subject) wantError(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v, want %v", err, want)
	}
}

func testEmpty(s subject) {
	s.add()
	s.wantCurrent()
	s.wantIDs(s.nodes())
}

func testParents(s subject) {
	s.add(node("a", ""), node("b", "a"))
	s.wantCurrent("a", "b")
	s.add(node("c", "a"))
	s.wantCurrent("a", "c")
	s.add(node("d", ""))
	s.wantCurrent("d")
	s.wantIDs(s.branch("b"), "a", "b")
	s.wantIDs(s.branch("a"), "a")
	if _, ok := s.storage.(journal.Lister); ok {
		s.wantIDs(s.nodes(), "a", "b", "c", "d")
	}
}

func testFollow(s subject) {
	s.add(follower("a"), follower("b"))
	s.add(node("c", "a"), follower("d"))
	s.wantCurrent("a", "c", "d")
	parent := ""
	for _, e := range s.branch("") {
		if e.Follow || e.ParentID != parent {
			s.Errorf("%s has Follow %v and the parent %q, want false and %q", e.ID, e.Follow, e.ParentID, parent)
		}
		parent = e.ID
	}
}

func testRefusals(s subject) {
	s.add(node("a", ""))
	for name, bad := range map[string]journal.Entry{
		"an empty id":                 node("", "a"),
		"a stored id":                 node("a", ""),
		"an id from the same batch":   node("b", "a"),
		"an unknown parent":           node("c", "nowhere"),
		"itself as its parent":        node("c", "c"),
		"no type":                     {ID: "c"},
		"a message with no role":      {ID: "c", Type: journal.TypeMessage, Message: &journal.Message{}},
		"data that is not JSON":       {ID: "c", Type: journal.TypeCustom, Data: []byte("{")},
		"a leaf record to an unknown": {ID: "c", Type: journal.TypeLeaf, LeafID: "nowhere"},
	} {
		if err := s.storage.Append(s.Context(), node("b", "a"), bad); !errors.Is(err, journal.ErrInvalid) {
			s.Fatalf("an entry with %s gave the error %v, want ErrInvalid", name, err)
		}
		s.wantCurrent("a")
		s.wantIDs(s.nodes(), "a")
	}
	s.add(node("b", "a"), node("c", "b"))
	s.wantCurrent("a", "b", "c")
}

func testUnknownID(s subject) {
	s.add(node("a", ""))
	_, err := s.storage.GetBranch(s.Context(), "nowhere")
	s.wantError(err, journal.ErrNotFound)
	s.wantError(s.storage.SetLeaf(s.Context(), "nowhere"), journal.ErrNotFound)
	s.wantCurrent("a")
}

func testSetLeaf(s subject) {
	s.add(follower("a"), follower("b"))
	s.must(s.storage.SetLeaf(s.Context(), "a"))
	s.wantCurrent("a")
	s.add(follower("c"))
	s.wantCurrent("a", "c")
	s.must(s.storage.SetLeaf(s.Context(), ""))
	s.wantCurrent()
	s.add(follower("d"))
	s.wantCurrent("d")
	s.wantIDs(s.branch("b"), "a", "b")
}

func testRecords(s subject) {
	s.add(follower("a"), follower("b"),
		journal.Entry{ID: "used", Type: journal.TypeUsage, Usage: &journal.Usage{Input: 1}},
		journal.Entry{ID: "note", Type: "note", Follow: true})
	s.wantCurrent("a", "b")
	_, err := s.storage.GetBranch(s.Context(), "used")
	s.wantError(err, journal.ErrNotFound)
	s.wantError(s.storage.Append(s.Context(), node("c", "used")), journal.ErrInvalid)
	s.add(journal.Entry{ID: "back", Type: journal.TypeLeaf, LeafID: "a"}, follower("c"))
	s.wantCurrent("a", "c")
}

func testCopies(s subject) {
	given := follower("a")
	given.Message.Role = journal.Assistant
	given.Message.ToolCalls = []journal.ToolCall{{ID: "call", Name: "read"}}
	s.add(given)
	for _, e := range []journal.Entry{given, s.branch("")[0], s.nodes()[0]} {
		e.Message.Text, e.Message.ToolCalls[0].Name = "changed", "changed"
	}
	if m := s.branch("")[0].Message; m.Text != "text of a" || m.ToolCalls[0].Name != "read" {
		s.Fatalf("a caller changed the stored message to %+v", m)
	}
}

func testCompaction(s subject) {
	s.add(follower("a"), follower("b"))
	s.wantError(journal.AppendCompaction(s.Context(), s.storage, journal.Entry{Summary: "short"}), journal.ErrInvalid)
	s.must(journal.AppendCompaction(s.Context(), s.storage, journal.Entry{ID: "c", ParentID: "a", Summary: "short"}))
	s.wantCurrent("a", "b", "c")
	if e := s.branch("")[2]; e.Type != journal.TypeCompaction || e.Summary != "short" {
		s.Fatalf("stored %+v", e)
	}
}

func testMoveTo(s subject) {
	s.add(follower("a"), follower("b"))
	for _, summary := range []string{"", "tried b"} {
		_, err := journal.MoveTo(s.Context(), s.storage, "", summary)
		s.wantError(err, journal.ErrInvalid)
		_, err = journal.MoveTo(s.Context(), s.storage, "nowhere", summary)
		s.wantError(err, journal.ErrNotFound)
		s.wantCurrent("a", "b")
	}
	leaf, err := journal.MoveTo(s.Context(), s.storage, "a", "")
	s.must(err)
	s.wantCurrent(leaf)
	s.wantCurrent("a")
	// The second summary would be refused if its id were not fresh.
	for range 2 {
		leaf, err = journal.MoveTo(s.Context(), s.storage, "a", "tried b")
		s.must(err)
		s.wantCurrent("a", leaf)
		if e := s.branch("")[1]; e.Type != journal.TypeBranchSummary || e.FromID != "a" || e.Summary != "tried b" {
			s.Fatalf("stored %+v", e)
		}
	}
}

func testImport(s subject) {
	const lines = `{"id":"a","parent_id":"","type":"message","message":{"role":"user","text":"<a> & é","mood":{"n":1.50}},"via":"chat"}
{"id":"b","parent_id":"a","type":"model_change","model_name":"large"}
{"id":"c","parent_id":"b","type":"active_tools_change","active_tool_names":[]}
{"id":"d","parent_id":"c","type":"label","summary":["not","text"]}
{"id":"e","parent_id":"d","type":"custom","custom_type":"todo","data":[1,null]}
{"id":"f","parent_id":"e","type":"branch_summary","summary":"no luck","from_id":"e"}
{"id":"g","parent_id":"f","type":"compaction","summary":"so far","first_kept_entry_id":"f","tokens_before":7}
`
	s.must(journal.Import(s.Context(), s.storage, strings.NewReader(lines)))
	path := s.branch("")
	for i := range path {
		path[i].Sequence, path[i].At = 0, time.Time{}
	}
	var got bytes.Buffer
	s.must(journal.Write(&got, path...))
	if got.String() != lines {
		s.Fatalf("got\n%swant\n%s", &got, lines)
	}
}

func testConcurrent(s subject) {
	const writers = 32
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			id := fmt.Sprint("w", i)
			err := s.storage.Append(s.Context(), follower(id), follower(id+"+"))
			if _, readErr := s.storage.GetBranch(s.Context(), id); err != nil || readErr != nil {
				s.Error(err, readErr)
			}
		})
	}
	group.Wait()
	path := s.branch("")
	if len(path) != 2*writers {
		s.Fatalf("the branch has %d entries, want %d", len(path), 2*writers)
	}
	for pair := range slices.Chunk(path, 2) {
		s.wantIDs(pair, pair[0].ID, pair[0].ID+"+")
	}
}
