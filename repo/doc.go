// Package repo reads and writes a bare git repository, durably and without a
// git program. It knows nothing of sessions. It is plumbing: a harness uses
// package session, and needs this one only for the types that show through there.
//
// A [Repo] reads objects and refs. New objects collect in a [Batch], and
// [Batch.Publish] stores them as one pack and moves refs, in this order:
//
//  1. The pack, its index and each ref's new value are synced, under a .keep
//     file that hides the pack from git gc.
//  2. The pack's folder is synced.
//  3. Each ref moves by git's lock protocol, and its folder is synced.
//  4. The .keep file goes.
//
// So a crash leaves each ref at its old or its new value, with all that it
// reaches. What a dead writer leaves behind is cleared by a later one.
//
// Everything here is safe beside other goroutines, other processes and stock
// git gc, on one condition: git may drop any object that no ref reaches, so a
// caller may leave an object out of a batch only if a live ref reaches it.
// [Repo.Has] is no proof of that.
//
// A store may come from a stranger. Content is checked against its id as it is
// read, another copy is tried if one is corrupt, and sizes and depths are
// bounded. Names in trees are returned as stored, ".." and ".git" included:
// check them with [ValidName] before using them as paths.
package repo
