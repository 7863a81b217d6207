// Package journal is the record of a conversation with an agent: its entries,
// their form as JSONL, the tree they make, and the context that a model sees.
// It knows nothing of git or of files; package session stores it.
//
// # Entries and the tree
//
// A journal is an append-only list of [Entry] values. Six types form a tree
// through their ParentID: message, model_change, active_tools_change,
// branch_summary, compaction and custom. One node is the leaf, the place where
// the conversation goes on. Appending a node moves the leaf to it, and a leaf
// record moves it anywhere, so going back loses nothing. The other types
// (usage, meta, and the start and end of turns, model runs and tool calls)
// stand outside the tree.
//
// A [Storage] holds a tree; [NewMemory] gives one in memory. [MoveTo] branches
// and [AppendCompaction] shortens. [Path] walks a plain slice of entries.
//
// # What the model sees
//
//	path, err := storage.GetBranch(ctx, "")  // from the root to the leaf
//	c := journal.BuildContext(path)          // compactions applied
//	request := c.Agent(systemPrompt, "")     // summaries as text, tool calls paired
//
// These steps read no clock and never change the journal: the same path
// always gives the same request.
//
// # JSONL
//
// Each entry is one JSON object on one line:
//
//	{"id":"a","parent_id":"","type":"message","message":{"role":"user","text":"Hello"}}
//	{"id":"b","parent_id":"a","type":"model_change","model_name":"large"}
//
// An empty parent_id makes a root. A line with none follows the current leaf.
// Every message needs role and text, and a toolResult also tool_call_id and
// name. The six types and the roles are read in any letter case.
//
// [Read] and [Write] stream such lines, [Import] and [Export] move them
// in and out of a Storage, and [Entry] and [Message] work with encoding/json.
// Text is written as it is, escaped only where JSON requires, so grep finds it.
//
// Unknown types, roles and fields are kept, at every level, and written after
// the known ones in order of name. An entry of an unknown type is a node of
// the tree if it has a parent_id. Three things do change on the way through:
// a known field with an empty value and an absent one are the same, durations
// are rounded to milliseconds, and text that is not UTF-8 becomes U+FFFD (put
// binary content in a [Part]).
//
// # Errors
//
// Whatever is refused wraps [ErrInvalid] and names the field; a [LineError]
// adds the line. A last line that a crash cut short is a [TornError] instead,
// which a reader can ignore and a writer can cut off. An unknown id is
// [ErrNotFound].
package journal
