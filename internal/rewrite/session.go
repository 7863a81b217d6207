package rewrite

import (
	"github.com/tidwall/sjson"

	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// transcripts rewrites native/, and returns it with what became of the current stream.
func (w *Rewriter) transcripts(tree repo.ID, current snapshot.Native) (repo.ID, snapshot.Native, error) {
	if w.rules.Native == nil {
		return tree, current, nil
	}
	entries, err := w.store.Repo().Tree(tree)
	if err != nil {
		return repo.ID{}, current, err
	}
	all := folder{entries: entries}
	for _, e := range entries {
		id, err := w.native.stream(e.ID)
		if err == nil && e.Name == current.Stream && id != e.ID {
			current.Sealed = true
			current.Size, err = w.native.offset(e.ID, current.Size)
		}
		if err != nil {
			return repo.ID{}, current, err
		}
		all.set(e.Name, e.Mode, id)
	}
	tree, err = all.write(w.batch, tree)
	return tree, current, err
}

// session brings session.json in step with the new files and transcript. It edits
// the text, so that fields which this release does not know stay as they are.
func (w *Rewriter) session(blob repo.ID, snap snapshot.Snapshot, files snapshot.Files, native snapshot.Native) (repo.ID, error) {
	data, err := w.store.Repo().Blob(blob)
	if err == nil && snap.Carried && files.IsZero() {
		data, err = sjson.DeleteBytes(data, "carried")
	}
	if err == nil && native.Size != snap.Session.Native.Size {
		data, err = sjson.SetBytes(data, "session.native.size", native.Size)
	}
	if err == nil && native.Sealed != snap.Session.Native.Sealed {
		data, err = sjson.SetBytes(data, "session.native.sealed", native.Sealed)
	}
	if err == nil && w.rules.Session != nil {
		data, err = w.rules.Session(data)
	}
	if err != nil {
		return repo.ID{}, err
	}
	return replaceBlob(w.batch, blob, data)
}
