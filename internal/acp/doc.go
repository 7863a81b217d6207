// Package acp stands between an editor and its agents, which speak version 1 of
// the Agent Client Protocol, and records each prompt as a turn of a session.
//
// # Model
//
// Messages are relayed as the JSON text that they came in, with only ids and modes
// patched. The editor's session id is ours and permanent. The agent's id is
// replaced whenever the conversation has to be handed over (see handover.go).
// Listing, loading, forking and deleting are served from the store.
//
// # Concurrency
//
// One lock guards the proxy and all that hangs off it, and nothing waits while
// holding it. A read loop handles a message at once, or starts a task, which gives
// the lock up whenever it waits for a peer or the disk. Whatever is written to a
// peer or to a session goes through a queue with a goroutine of its own.
package acp
