package history

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
	"github.com/sessgit/sessgit/snapshot"
)

// Linux's limits on the links in one path, and on the length of a link's target.
const (
	maxLinks      = 40
	maxLinkTarget = 4096
)

var (
	errLinkLoop    = errors.New("too many levels of symbolic links")
	errLinkOutside = fmt.Errorf("a symbolic link leads out of the snapshot: %w", fs.ErrNotExist)
)

// FS gives a snapshot's files, under their real names.
func FS(s *snapshot.Store, snap snapshot.Snapshot) (fs.ReadLinkFS, error) {
	folders, err := workspace.ReadFolders(s.Repo(), workspace.Files(snap.Files))
	if err != nil {
		return nil, err
	}
	return snapshotFS{s.Repo(), folders}, nil
}

type snapshotFS struct {
	repo    *repo.Repo
	folders *workspace.Folders
}

// located is a member with its path through no link. The root's is empty.
type located struct {
	workspace.Member
	path string
}

func (f snapshotFS) Open(name string) (fs.File, error) {
	at, info, err := f.stat("open", name, true)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return &openFile{repo: f.repo, path: name, info: info}, nil
	}
	members, err := f.folders.List(at.path, at.Member)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &openFolder{repo: f.repo, path: name, info: info, unread: members}, nil
}

func (f snapshotFS) Lstat(name string) (fs.FileInfo, error) {
	_, info, err := f.stat("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return info, nil
}

func (f snapshotFS) ReadLink(name string) (string, error) {
	at, _, err := f.stat("readlink", name, false)
	if err != nil {
		return "", err
	}
	target, err := f.linkTarget(at.Member)
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	return target, nil
}

func (f snapshotFS) stat(op, name string, follow bool) (at located, info fileInfo, err error) {
	at, err = f.find(name, follow)
	if err == nil {
		info, err = infoOf(f.repo, at.Member)
	}
	if err != nil {
		return at, info, &fs.PathError{Op: op, Path: name, Err: err}
	}
	info.member.Name = path.Base(name)
	return at, info, nil
}

// find walks to name as the system would. follow says whether to follow a link at its end.
func (f snapshotFS) find(name string, follow bool) (located, error) {
	// A disk has names that are not UTF-8, and what ReadDir lists must open.
	if !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
		return located{}, fs.ErrInvalid
	}
	way, rest := []located{{Member: f.folders.Root()}}, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		here, step := way[len(way)-1], rest[0]
		rest = rest[1:]
		switch {
		case !here.Mode.IsDir():
			return located{}, fs.ErrNotExist
		case step == "" || step == ".":
			continue
		case step == ".." && len(way) == 1:
			return located{}, errLinkOutside
		case step == "..":
			way = way[:len(way)-1]
			continue
		}
		next, err := f.child(here, step)
		if err != nil {
			return located{}, err
		}
		if next.Mode.Type() != fs.ModeSymlink || len(rest) == 0 && !follow {
			way = append(way, next)
			continue
		}
		links++
		target, err := f.linkTarget(next.Member)
		switch {
		case err != nil:
			return located{}, err
		case links > maxLinks:
			return located{}, errLinkLoop
		case path.IsAbs(target):
			return located{}, errLinkOutside
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return way[len(way)-1], nil
}

func (f snapshotFS) child(folder located, name string) (located, error) {
	members, err := f.folders.List(folder.path, folder.Member)
	if err != nil {
		return located{}, err
	}
	i, found := slices.BinarySearchFunc(members, name, func(m workspace.Member, name string) int { return strings.Compare(m.Name, name) })
	if !found {
		return located{}, fs.ErrNotExist
	}
	return located{members[i], path.Join(folder.path, name)}, nil
}

func (f snapshotFS) linkTarget(link workspace.Member) (string, error) {
	if link.Mode.Type() != fs.ModeSymlink {
		return "", fs.ErrInvalid
	}
	size, err := f.repo.Size(link.ID)
	if err != nil {
		return "", err
	}
	if size > maxLinkTarget {
		return "", fmt.Errorf("%w: a link's target has %d bytes", repo.ErrDamaged, size)
	}
	target, err := f.repo.Blob(link.ID)
	return string(target), err
}

type fileInfo struct {
	member workspace.Member
	size   int64
}

func infoOf(r *repo.Repo, m workspace.Member) (fileInfo, error) {
	if m.Mode.IsDir() {
		return fileInfo{member: m}, nil
	}
	size, err := r.Size(m.ID)
	return fileInfo{m, size}, err
}

func (i fileInfo) Name() string       { return i.member.Name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.member.Mode }
func (i fileInfo) ModTime() time.Time { return time.Time{} } // No snapshot records it.
func (i fileInfo) IsDir() bool        { return i.member.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
