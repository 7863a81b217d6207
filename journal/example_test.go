package journal_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sessgit/sessgit/journal"
)

// Record a conversation, compact it, and build the next request to the model.
func Example() {
	ctx, storage := context.Background(), journal.NewMemory()
	var last string
	for _, m := range []journal.Message{
		{Role: journal.User, Text: "Why is the build red?"},
		{Role: journal.Assistant, Text: "A test reads the clock."},
		{Role: journal.User, Text: "Fix it."},
	} {
		e := journal.NewMessage(m)
		e.ID = journal.NewID()
		if err := storage.Append(ctx, e); err != nil {
			log.Fatal(err)
		}
		last = e.ID
	}
	compaction := journal.Entry{ID: journal.NewID(), Summary: "A test depends on the time.", FirstKeptEntryID: last}
	if err := journal.AppendCompaction(ctx, storage, compaction); err != nil {
		log.Fatal(err)
	}

	path, err := storage.GetBranch(ctx, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range journal.BuildContext(path).Agent("You fix builds.", "").Messages {
		fmt.Printf("%s: %q\n", m.Role, m.Text)
	}
	// Output:
	// user: "Summary of the conversation so far:\n\nA test depends on the time."
	// user: "Fix it."
}

func ExampleMoveTo() {
	ctx, storage := context.Background(), journal.NewMemory()
	err := journal.Import(ctx, storage, strings.NewReader(`
{"id":"ask","type":"message","message":{"role":"user","text":"Make it faster."}}
{"id":"try","type":"message","message":{"role":"assistant","text":"I added a cache."}}`))
	if err != nil {
		log.Fatal(err)
	}
	leaf, err := journal.MoveTo(ctx, storage, "ask", "A cache did not help.")
	if err != nil {
		log.Fatal(err)
	}
	path, err := storage.GetBranch(ctx, leaf)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range journal.BuildContext(path).Messages {
		fmt.Printf("%s: %s\n", m.Role, m.Text)
	}
	// Output:
	// user: Make it faster.
	// branchSummary: A cache did not help.
}

func ExampleRead() {
	file := strings.NewReader(`{"id":"a","parent_id":"","type":"model_change","model_name":"large"}
{"id":"b","parent_id":"a","type":"mess`)
	for e, err := range journal.Read(file) {
		if torn, ok := errors.AsType[*journal.TornError](err); ok {
			fmt.Printf("line %d was cut short; the first %d bytes are whole\n", torn.Line, torn.Offset)
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(e.ID, e.Type, e.ModelName)
	}
	// Output:
	// a model_change large
	// line 2 was cut short; the first 69 bytes are whole
}

func ExampleWrite() {
	e := journal.Entry{ID: "a", Type: journal.TypeMessage, Message: &journal.Message{Role: journal.User, Text: "Is a < b?"}}
	if err := journal.Write(os.Stdout, e); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":"a","parent_id":"","type":"message","message":{"role":"user","text":"Is a < b?"}}
}

func ExampleContext_Paired() {
	crashed := journal.Context{Messages: []journal.Message{
		{Role: journal.Assistant, ToolCalls: []journal.ToolCall{{ID: "c1", Name: "shell", Arguments: `{"run":"make"}`}}},
	}}
	result := crashed.Paired().Messages[1]
	fmt.Println(result.ToolCallID, result.Text)
	// Output:
	// c1 interrupted: no result was recorded, so this call may or may not have taken effect
}

func ExampleTitle() {
	fmt.Println(journal.Title("  Fix   the build\nIt broke on Monday."))
	// Output: Fix the build
}
