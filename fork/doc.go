// Package fork starts a new session from a point in another. It is plumbing: a
// harness calls Session.Fork of package session, which adds the guards, the events
// and the files.
//
// A [Cut] says where: [At] a snapshot, at the [Whole] journal as it stands, or
// [Through] a user's input. [Create] makes the branch. Its first commit has the
// cut's snapshot as its parent, so git shows the fork, and nothing is copied: the
// cost does not grow with the source. The source never changes, and its sidecar
// stays behind. [Base] finds where two lines of work part.
//
// All functions are safe for concurrent use.
package fork
