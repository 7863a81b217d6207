//go:build unix

package modeltest

import (
	"slices"
)

// goingBack is a call that may replace the folder's files, and that undo reverses.
func (w *world) goingBack(f *folder, name, session string, args ...string) *call {
	return &call{name: name, in: f, writes: f, session: session, args: args, refusals: []string{conflict, turnInFlight}, followUp: w.afterGoingBack}
}

func (w *world) restore(f *folder) *call {
	session := w.sessionFor(f)
	if session == "" {
		return nil
	}
	return w.maybeForced(w.restoreTo(f, session, w.anySnapshot(f.store, session)))
}

func (w *world) restoreTo(f *folder, session string, target *commit) *call {
	c := w.goingBack(f, "restore", session, "restore", target.id)
	c.check = func(o *outcome) {
		w.checkConversation(w.named(o, o.reply.After), target)
		if o.reply.Files {
			w.checkRestored(o, target, nil)
		} else {
			w.checkUntouched(o) // A fork has no folder until it is resumed.
		}
	}
	return c
}

func (w *world) restoreFiles(f *folder) *call {
	session := w.sessionFor(f)
	if session == "" {
		return nil
	}
	target := w.anySnapshot(f.store, pick(w, []string{session, pick(w, f.store.order)}))
	return w.maybeForced(w.restoringFiles(f, "restore --files-only", session, target, nil).with("--files-only"))
}

func (w *world) restorePaths(f *folder) *call {
	session := w.sessionFor(f)
	if session == "" {
		return nil
	}
	target := w.anySnapshot(f.store, session)
	known := append(paths(target.files, w.readTree(f.dir)), w.anyPath())
	selected := []string{pick(w, known), pick(w, known)}[w.rand.IntN(2):]
	return w.maybeForced(w.restoringFiles(f, "restore PATH", session, target, selected))
}

func (w *world) restoringFiles(f *folder, name, session string, target *commit, selected []string) *call {
	c := w.goingBack(f, name, session, "restore", target.id).with(selected...)
	c.refusals = append(c.refusals, invalid) // The session may have no folder.
	if target.files == nil || slices.ContainsFunc(selected, func(path string) bool { return target.files[path].kind == absent }) {
		c.refusals = append(c.refusals, notFound)
	}
	c.check = func(o *outcome) {
		w.checkRestored(o, target, selected)
		w.checkConversation(w.named(o, o.reply.After), w.named(o, o.reply.Before))
	}
	return c
}

func (w *world) restoreChat(f *folder) *call {
	session := w.sessionFor(f)
	if session == "" {
		return nil
	}
	target := w.anySnapshot(f.store, session)
	c := w.goingBack(f, "restore --chat-only", session, "restore", target.id, "--chat-only")
	c.check = func(o *outcome) {
		w.checkUntouched(o)
		w.checkConversation(w.named(o, o.reply.After), target)
	}
	return w.maybeForced(c)
}

func (w *world) resume(f *folder) *call {
	return w.resumeSession(f, "resume", pick(w, []string{w.sessionFor(f), pick(w, f.store.order)}))
}

func (w *world) resumeByForce(f *folder) *call {
	return w.forceResume(f, pick(w, []string{w.sessionFor(f), pick(w, f.store.order)}))
}

func (w *world) forceResume(f *folder, session string) *call {
	if f.store.sessions[session] == nil {
		return nil
	}
	return w.resumeSession(f, "resume --force", session).forced()
}

func (w *world) resumeSession(f *folder, name, session string) *call {
	if session == "" {
		return nil
	}
	c := w.goingBack(f, name, session, "resume")
	c.check = func(o *outcome) {
		target := w.named(o, o.reply.Target)
		w.checkRestored(o, target, nil)
		w.checkConversation(w.named(o, o.reply.After), target)
	}
	return c
}

func (w *world) revert(f *folder) *call {
	session := w.sessionFor(f)
	changes := slices.DeleteFunc(slices.Clone(f.store.sessions[session]), func(c *commit) bool { return c.Kind != "delta" && c.Kind != "edit" })
	if len(changes) == 0 {
		return nil
	}
	return w.merging(f, "revert", session, pick(w, changes[max(0, len(changes)-4):]).id)
}

// apply takes the changes of a session that shares some history with the folder's.
func (w *world) apply(f *folder) *call {
	session, all := w.sessionFor(f), f.store.sessions
	relatives := slices.DeleteFunc(slices.Clone(f.store.order), func(id string) bool { return id == session || all[id][0] != all[session][0] })
	if len(relatives) == 0 {
		return nil
	}
	return w.merging(f, "apply", session, all.tip(pick(w, relatives)).id)
}

func (w *world) merging(f *folder, name, session, rev string) *call {
	c := w.goingBack(f, name, session, name, rev)
	c.refusals = append(c.refusals, invalid, notFound) // The session may have no folder, or the snapshots no files.
	if w.oneIn(2) {
		c.with("--markers")
	}
	c.check = func(o *outcome) { w.checkConversation(w.named(o, o.reply.After), w.named(o, o.reply.Before)) }
	return w.maybeForced(c)
}

// undo comes at any time, unlike [world.undoAndCompare], so it has only the checks of every call.
func (w *world) undo(f *folder) *call {
	session := w.sessionFor(f)
	if session == "" {
		return nil
	}
	c := w.goingBack(f, "undo", session, "undo")
	c.refusals = append(c.refusals, notFound, invalid) // There may be nothing to undo, or no folder to do it in.
	return w.maybeForced(c)
}
