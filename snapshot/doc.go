// Package snapshot keeps a session on a git branch. Most programs want package
// session, which adds turns, workspaces and plug-ins; this one is for tools that
// read history, or write it in bulk.
//
// # Model
//
// A [Snapshot] is one commit. Its tree is whole: the session's [State], every
// journal entry so far, the agent's own transcript, and the files. Entries
// written since the newest commit wait in the live journal, a synced file beside
// the branch. A [Branch] is the newest snapshot with those entries folded in.
// docs/format.md gives the layout and the write order.
//
// Reading starts at [Store.Load], or at [Store.Resolve] for a revision such as
// "@3". Writing goes through a [Writer], which holds the session's lock.
//
// # Concurrency
//
// A Store is safe for concurrent use, beside other processes and stock git.
// Readers take no lock and never repair. A Writer belongs to one goroutine.
//
// # Caveats
//
// History only grows, but a purge or a redacted push gives commits new ids. A
// snapshot's ID and Number stay the same through both.
package snapshot
