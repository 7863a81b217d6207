package repo

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/disk"
)

// DamagedFiles reads every pack, index, loose object and ref log, and packed-refs.
// It lists those that git fsck would complain of, by their slash-separated paths in
// the store. Whether a ref's objects are all there is for the caller to find out.
func (r *Repo) DamagedFiles(ctx context.Context) ([]string, error) {
	var damaged []string
	for _, find := range []func(context.Context) ([]string, error){r.damagedPacks, r.damagedLoose, r.damagedRefFiles} {
		found, err := find(ctx)
		if err = firstError(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		damaged = append(damaged, found...)
	}
	return damaged, nil
}

// refused reports whether the system would not let a file be read, which says
// nothing about its content.
func refused(err error) bool { return errors.Is(err, fs.ErrPermission) }

func (r *Repo) damagedPacks(ctx context.Context) (damaged []string, err error) {
	bases, err := basesWith(r.path(packFolder), ".pack")
	for _, base := range bases {
		if ctx.Err() != nil || exists(base+".keep") && !exists(base+".idx") {
			continue // Its writer is at work, or died before anything could rely on it.
		}
		p := &pack{base: base}
		_, fault := p.verifiedEntries()
		p.close()
		if refused(fault) {
			return nil, fault
		}
		if fault != nil && exists(base+".pack") {
			damaged = append(damaged, packFolder+"/"+filepath.Base(base)+".pack")
		}
	}
	return damaged, err
}

func (r *Repo) damagedLoose(ctx context.Context) (damaged []string, err error) {
	ids, err := r.looseBetween(ID{}, ID(bytes.Repeat([]byte{0xff}, idSize)))
	for _, id := range ids {
		if ctx.Err() != nil {
			break
		}
		if fault := r.verify(storedCopy{id: id}); refused(fault) {
			return nil, fault
		} else if fault != nil && !absent(fault) {
			damaged = append(damaged, "objects/"+id.String()[:2]+"/"+id.String()[2:])
		}
	}
	return damaged, err
}

func (r *Repo) damagedRefFiles(context.Context) (damaged []string, err error) {
	packed, err := r.packedRefs.read(r.path(packedRefsFile))
	if err != nil {
		return nil, err
	}
	if packed.garbled != nil || slices.ContainsFunc(packed.refs, packedRef.broken) {
		return []string{packedRefsFile}, nil
	}
	names, err := r.Refs("refs/")
	for _, name := range names {
		values, err := r.RefLog(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(values, func(id ID) bool { return !r.Has(id) }) {
			damaged = append(damaged, "logs/"+name)
		}
	}
	return damaged, err
}

func (ref packedRef) broken() bool {
	_, err := parseRefValue(ref.name, ref.value)
	return err != nil || !validRef(ref.name)
}

// SetAside moves a file that [Repo.DamagedFiles] lists, or any ref's log, into dir.
// What can still be read of a pack or of packed-refs stays in the store. Nothing
// else may write to the store meanwhile.
func (r *Repo) SetAside(ctx context.Context, file, dir string) error {
	if !filepath.IsLocal(file) {
		return fmt.Errorf("%q is not a file of the store: name one that DamagedFiles lists", file)
	}
	if file == packedRefsFile {
		return r.salvagePackedRefs(dir)
	}
	files := []string{file}
	if stem, ok := strings.CutSuffix(file, ".pack"); ok {
		if err := r.salvagePack(ctx, r.path(stem)); err != nil {
			return err
		}
		files = []string{stem + ".bitmap", stem + ".rev", stem + ".mtimes", stem + ".idx", file, stem + ".keep"}
	}
	if strings.HasPrefix(file, "objects/") { // Git's summaries may name what is lost.
		files = append([]string{packFolder + "/multi-pack-index", "objects/info/commit-graph", "objects/info/commit-graphs"}, files...)
	}
	for _, name := range files {
		if err := r.moveOut(name, dir); err != nil {
			return err
		}
	}
	_, err := r.packs.rescan()
	return err
}

func (s *store) moveOut(name, dir string) error {
	if !exists(s.path(name)) {
		return nil
	}
	to := filepath.Join(dir, name)
	if err := disk.EnsureDir(filepath.Dir(to)); err != nil {
		return err
	}
	if err := disk.Rename(s.path(name), to); err != nil {
		return err
	}
	return firstError(disk.SyncDir(filepath.Dir(to)), disk.SyncDir(s.path(path.Dir(name))))
}

func (s *store) salvagePackedRefs(dir string) error {
	packed, err := s.packedRefs.read(s.path(packedRefsFile))
	if err = firstError(err, disk.EnsureDir(dir)); err != nil {
		return err
	}
	if err := disk.WriteFile(filepath.Join(dir, packedRefsFile), []byte(packed.text), 0o600); err != nil {
		return err
	}
	var text []byte
	for _, ref := range packed.refs {
		if !ref.broken() {
			text = fmt.Appendf(text, "%s %s\n", ref.value, ref.name)
		}
	}
	return disk.WriteFile(s.path(packedRefsFile), text, 0o600)
}

// salvagePack copies each whole object of a pack into a new one.
func (r *Repo) salvagePack(ctx context.Context, base string) error {
	p := &pack{base: base}
	defer p.close()
	b := r.NewBatch()
	defer b.Discard()
	for _, e := range r.findEntries(p) {
		c := storedCopy{id: e.id, place: place{p, e.offset}}
		if r.verify(c) != nil {
			continue
		}
		if err := firstError(context.Cause(ctx), r.copyInto(b, c)); err != nil {
			return err
		}
	}
	return b.Publish(ctx)
}

// findEntries lists a pack by its index or, if that is lost or damaged, by reading
// as far as it can.
func (s *store) findEntries(p *pack) []indexEntry {
	if x, err := p.openIndex(); err == nil {
		if entries, err := x.entries(); err == nil {
			return entries
		}
	}
	f, err := p.openData()
	var header [packHeaderSize]byte
	if err == nil {
		_, err = f.ReadAt(header[:], 0)
	}
	var entries []indexEntry
	offset := int64(packHeaderSize)
	for left := binary.BigEndian.Uint32(header[len(packMagic):]); left > 0 && err == nil; left-- {
		var e indexEntry
		if e, offset, err = s.scanEntry(f, place{p, offset}); err == nil {
			entries = append(entries, e)
		}
	}
	return entries
}

func (r *Repo) copyInto(b *Batch, c storedCopy) error {
	o, err := r.open(c)
	if err != nil {
		return err
	}
	defer o.Close()
	if o.kind == BlobObject {
		_, err = b.Stream(o, o.size)
		return err
	}
	data, err := o.readVerified(nil, c.id)
	if err != nil {
		return err
	}
	return b.Put(c.id, o.kind, data)
}
