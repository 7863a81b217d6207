package workspace

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sessgit/sessgit/repo"
)

// maxManifest is far above what the largest workspace needs.
const maxManifest = 256 << 20

// Manifest holds what a git tree cannot say about a workspace. Fields that this
// version does not know survive a read and a write.
type Manifest struct {
	Skipped []Skipped
	// Masked lists the files that a push redacted. They never overwrite a local file.
	Masked []string
	// Ignored lists what an earlier state recorded or skipped, and is still on disk but
	// ignored. A folder stands for all that was in it. No other ignored path is listed.
	Ignored []string
	// Lost lists what the last different state skipped or listed as ignored, and is
	// gone from the disk.
	Lost []string

	defaults     defaultModes
	modes        map[string]mode // by path, where they differ from the defaults
	emptyFolders []string        // folders with nothing recorded in them
	escaped      []string        // paths whose last name is escaped in the tree
	unknown      map[string]json.RawMessage
}

// defaultModes are the permissions of each kind of path, unless an exception is listed.
type defaultModes struct {
	File       mode `json:"file"`
	Executable mode `json:"executable"`
	Folder     mode `json:"folder"`
}

func newManifest() *Manifest {
	return &Manifest{defaults: defaultModes{0o644, 0o755, 0o755}, modes: map[string]mode{}}
}

// MarshalText writes permissions in octal.
func (m mode) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%04o", uint32(m)), nil }

// UnmarshalText reads permissions in octal.
func (m *mode) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 8, 12)
	*m = mode(n)
	return err
}

// modeOf returns the exact mode of a path. Where the manifest and the tree
// disagree on whether a file is executable, the tree is right.
func (m *Manifest) modeOf(dir, name string, kind repo.Mode) mode {
	perm, listed := mode(0), false
	if len(m.modes) > 0 {
		perm, listed = m.modes[join(dir, name)]
	}
	switch {
	case kind == repo.ModeSymlink:
		return typeSymlink
	case kind == repo.ModeTree && listed:
		return typeFolder | perm
	case kind == repo.ModeTree:
		return typeFolder | m.defaults.Folder
	case listed && perm.git() == kind:
		return typeFile | perm
	case kind == repo.ModeExecutable:
		return typeFile | m.defaults.Executable | ownerExec
	}
	return typeFile | m.defaults.File&^ownerExec
}

// manifestJSON is the stored form. In its paths, "%" and bytes that are not
// UTF-8 are percent-encoded.
type manifestJSON struct {
	DefaultModes defaultModes    `json:"default_modes"`
	Modes        map[string]mode `json:"modes,omitempty"`
	EmptyFolders []string        `json:"empty_folders,omitempty"`
	Escaped      []string        `json:"escaped,omitempty"`
	Skipped      []Skipped       `json:"skipped,omitempty"`
	Masked       []string        `json:"masked,omitempty"`
	Ignored      []string        `json:"ignored,omitempty"`
	Lost         []string        `json:"lost,omitempty"`
}

// mapPaths returns j with every path converted, and its lists sorted.
func (j manifestJSON) mapPaths(convert func(string) string) manifestJSON {
	list := func(paths []string) (out []string) {
		for _, path := range paths {
			out = append(out, convert(path))
		}
		slices.Sort(out)
		return slices.Compact(out)
	}
	out := manifestJSON{j.DefaultModes, map[string]mode{}, list(j.EmptyFolders), list(j.Escaped), nil, list(j.Masked), list(j.Ignored), list(j.Lost)}
	for path, perm := range j.Modes {
		out.Modes[convert(path)] = perm
	}
	for _, s := range j.Skipped {
		out.Skipped = append(out.Skipped, Skipped{convert(s.Path), s.Reason})
	}
	sortSkipped(out.Skipped)
	return out
}

func (m *Manifest) encode() ([]byte, error) {
	stored := manifestJSON{m.defaults, m.modes, m.emptyFolders, m.escaped, m.Skipped, m.Masked, m.Ignored, m.Lost}
	if m.modes == nil { // The zero Manifest stands for the usual modes.
		stored.DefaultModes = newManifest().defaults
	}
	data, err := json.Marshal(stored.mapPaths(func(path string) string {
		return percentEncode(path, func(r rune) bool { return r != '%' })
	}))
	if err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	maps.Copy(fields, m.unknown)
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	data, err = json.MarshalIndent(fields, "", "  ")
	return append(data, '\n'), err
}

func decodeManifest(data []byte) (*Manifest, error) {
	stored := manifestJSON{DefaultModes: newManifest().defaults}
	var unknown map[string]json.RawMessage
	if err := json.Unmarshal(data, &unknown); err != nil {
		return nil, damagedManifest(err)
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, damagedManifest(err)
	}
	maps.DeleteFunc(unknown, func(key string, _ json.RawMessage) bool { return isManifestField(key) })
	var failure error
	stored = stored.mapPaths(func(encoded string) string {
		path, err := url.PathUnescape(encoded)
		if err != nil {
			failure = damagedManifest(err)
		} else if err := checkPath(path); err != nil {
			failure = err
		}
		return path
	})
	if failure != nil {
		return nil, failure
	}
	return &Manifest{stored.Skipped, stored.Masked, stored.Ignored, stored.Lost, stored.DefaultModes, stored.Modes, stored.EmptyFolders, stored.Escaped, unknown}, nil
}

// isManifestField matches keys as package json does, in any letter case.
func isManifestField(key string) bool {
	known := []string{"default_modes", "modes", "empty_folders", "escaped", "skipped", "masked", "ignored", "lost"}
	return slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) })
}

func damagedManifest(cause error) error {
	return fmt.Errorf("%w: manifest.json is not valid (%w): use another snapshot", repo.ErrDamaged, cause)
}

// ReadManifest reads the manifest of f. Where there is none, it lists nothing and
// gives the usual modes.
func ReadManifest(r *repo.Repo, f Files) (*Manifest, error) {
	if f.Manifest.IsZero() {
		return newManifest(), nil
	}
	data, err := readBlob(r, f.Manifest, maxManifest)
	if err != nil {
		return nil, fmt.Errorf("cannot read manifest.json: %w", err)
	}
	return decodeManifest(data)
}

// readBlob reads a blob that must not be larger than limit.
func readBlob(r *repo.Repo, id repo.ID, limit int64) ([]byte, error) {
	size, err := r.Size(id)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("object %s is %w: %d bytes, where at most %d make sense", id.Short(), ErrTooLarge, size, limit)
	}
	return r.Blob(id)
}

// Write adds the manifest to b.
func (m *Manifest) Write(b *repo.Batch) (repo.ID, error) {
	data, err := m.encode()
	if err != nil {
		return repo.ID{}, err
	}
	return b.Blob(data)
}
