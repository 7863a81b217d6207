package snapshot

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/repo"
)

// SetNative says which transcript the session follows, and how far it has been
// read. An empty Stream begins a new one, as a new or rewritten file must.
// The zero value says that there is none.
func (w *Writer) SetNative(n Native) error {
	if err := w.openTree(); err != nil {
		return err
	}
	t := &w.tree
	if old := t.state.Native; n.Stream != old.Stream || n.Size != old.Size {
		if err := t.flushNative(w.Batch()); err != nil {
			return err
		}
		t.streamEnd = -1
	}
	if n.Stream == "" && n.Agent != "" {
		streams, err := w.Batch().Repo().Tree(entryID(t.root, layout.NativeDir))
		if err != nil {
			return err
		}
		n.Stream, n.Size = fmt.Sprintf("%04d", len(streams)+1), 0
	}
	w.change(func(s *State) { s.Native = n })
	t.nativeChanged = true
	return nil
}

// AppendNative adds bytes to the transcript's stream and advances its Size. Each
// full segment goes to the pack with the entries added so far, so an import of any
// length needs little memory.
func (w *Writer) AppendNative(data []byte) error {
	if err := w.checkStreamEnd(); err != nil {
		return err
	}
	t := &w.tree
	w.change(func(s *State) { s.Native.Size += int64(len(data)) })
	t.streamEnd, t.nativeChanged = w.state.Native.Size, true
	if t.native = append(t.native, data...); len(t.native) < segmentSize {
		return nil
	}
	if err := t.flushNative(w.Batch()); err != nil {
		return err
	}
	return w.spill()
}

// checkStreamEnd refuses to write into the middle of a stream.
func (w *Writer) checkStreamEnd() error {
	if err := w.openTree(); err != nil {
		return err
	}
	t, n := &w.tree, w.state.Native
	if n.Stream == "" || n.Sealed {
		return errors.New("snapshot: AppendNative without an open stream: call SetNative")
	}
	if t.streamEnd < 0 {
		if err := w.packer.wait(); err != nil {
			return err
		}
		r := w.Batch().Repo()
		segments, err := nativeSegments(r, t.root, n.Stream, math.MaxInt64)
		if err != nil {
			return err
		}
		t.streamEnd = 0
		for _, last := range segments {
			size, err := r.Size(last.id)
			if err != nil {
				return err
			}
			t.streamEnd = last.start + size
		}
	}
	if t.streamEnd != n.Size {
		return fmt.Errorf("snapshot: stream %s holds %d bytes, not %d: begin a new one", n.Stream, t.streamEnd, n.Size)
	}
	return nil
}

func (t *nextTree) flushNative(b *repo.Batch) error {
	if len(t.native) == 0 {
		return nil
	}
	n := t.state.Native
	streams, err := t.packer.read(b, entryID(t.root, layout.NativeDir))
	if err != nil {
		return err
	}
	id, err := t.packer.addSegment(b, entryID(streams, n.Stream), n.Size-int64(len(t.native)), t.native)
	if err == nil {
		id, err = t.packer.tree(b, withEntry(streams, n.Stream, repo.ModeTree, id))
	}
	t.root, t.native = withEntry(t.root, layout.NativeDir, repo.ModeTree, id), t.native[:0]
	return err
}

func nativeSegments(r *repo.Repo, root []repo.TreeEntry, stream string, from int64) ([]segment, error) {
	streams, err := r.Tree(entryID(root, layout.NativeDir))
	if err != nil {
		return nil, err
	}
	return segmentsFrom(r, entryID(streams, stream), from)
}

// WriteNative copies the agent's own transcript, as far as a snapshot holds it, to
// out, leaving out the first skip bytes.
func (s *Store) WriteNative(out io.Writer, snap Snapshot, skip int64) error {
	root, err := s.repo.Tree(snap.Tree)
	if err != nil {
		return err
	}
	n := snap.Session.Native
	segments, err := nativeSegments(s.repo, root, n.Stream, skip)
	if err != nil {
		return err
	}
	at := skip
	for _, seg := range segments {
		if at >= n.Size || seg.start > at {
			break
		}
		copied, err := s.copyBlob(out, seg.id, at-seg.start, n.Size-at)
		if err != nil {
			return err
		}
		at += copied
	}
	if at < n.Size {
		return problem.New(repo.ErrDamaged, "the transcript in snapshot %s ends at byte %d of %d: run sessgit verify", snap.Commit.Short(), at, n.Size)
	}
	return nil
}

func (s *Store) copyBlob(out io.Writer, id repo.ID, skip, limit int64) (int64, error) {
	blob, _, err := s.repo.OpenBlob(id)
	if err != nil {
		return 0, err
	}
	defer blob.Close()
	if _, err := io.CopyN(io.Discard, blob, skip); err != nil {
		return 0, err
	}
	return io.Copy(out, io.LimitReader(blob, limit))
}
