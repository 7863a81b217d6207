package repo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	maxRefSize    = 4 << 10
	maxRefDepth   = 5 // of symbolic refs, as in git
	maxRefLogSize = 1 << 30
)

func validRef(name string) bool {
	return strings.HasPrefix(name, "refs/") && plumbing.ReferenceName(name).Validate() == nil
}

func refNotFound(name string) error { return fmt.Errorf("ref %q %w", name, ErrNotFound) }

// Ref reads a ref by its full name, or HEAD. It returns [ErrNotFound] or
// [ErrDamaged].
func (r *Repo) Ref(name string) (ID, error) { return r.readRef(name) }

// readRef looks for a loose ref first, as git pack-refs removes it last.
func (s *store) readRef(name string) (ID, error) {
	for range maxRefDepth {
		if name != "HEAD" && !validRef(name) {
			return ID{}, refNotFound(name)
		}
		data, err := readFile(s.path(name), maxRefSize)
		if absent(err) {
			return s.packedRef(name)
		} else if _, refused := errors.AsType[*fs.PathError](err); refused {
			return ID{}, err
		}
		text := strings.TrimSpace(string(data))
		target, symbolic := strings.CutPrefix(text, "ref: ")
		if !symbolic {
			return parseRefValue(name, text)
		}
		name = target
	}
	return ID{}, damaged("ref "+name, errors.New("symbolic refs form a loop"))
}

func parseRefValue(name, text string) (ID, error) {
	id, err := ParseID(text)
	if err != nil || id.IsZero() {
		return ID{}, damaged("ref "+name, errors.New("it holds no object id"))
	}
	return id, nil
}

// Refs lists the full names that start with prefix, sorted. A damaged ref is
// listed, and fails in [Repo.Ref].
func (r *Repo) Refs(prefix string) ([]string, error) {
	names, err := r.looseRefFiles(prefix)
	if err != nil {
		return nil, err
	}
	packed, err := r.packedRefs.read(r.path(packedRefsFile))
	if err = firstError(err, packed.garbled); err != nil {
		return nil, err
	}
	for _, ref := range packed.from(prefix) {
		names = append(names, ref.name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !validRef(name) }), nil
}

// looseRefFiles lists the files under refs/ that start with prefix, locks included.
func (s *store) looseRefFiles(prefix string) (names []string, err error) {
	for folders := []string{"refs"}; len(folders) > 0; folders = folders[1:] {
		entries, err := os.ReadDir(s.path(folders[0]))
		if err != nil && !absent(err) {
			return nil, err
		}
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			switch {
			case !entry.IsDir() && strings.HasPrefix(name, prefix):
				names = append(names, name)
			case entry.IsDir() && (strings.HasPrefix(name, prefix) || strings.HasPrefix(prefix, name+"/")):
				folders = append(folders, name)
			}
		}
	}
	return names, nil
}

// RefLog lists the values that a ref was given, newest first, as a help in
// repairing it. The log is not synced, so a power cut may take its last entries,
// and its newest may be of an update that was cut off.
func (r *Repo) RefLog(name string) ([]ID, error) {
	if !validRef(name) {
		return nil, refNotFound(name)
	}
	data, err := readFile(r.path("logs/"+name), maxRefLogSize)
	if err != nil && !absent(err) {
		return nil, err
	}
	var ids []ID
	for line := range strings.Lines(string(data)) {
		_, rest, _ := strings.Cut(line, " ")
		value, _, _ := strings.Cut(rest, " ")
		if id, err := parseRefValue(name, value); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids)
	return ids, nil
}
