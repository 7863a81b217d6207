package merge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// file is a link if it has no permissions.
type file struct {
	content string
	perm    uint32
}

type project map[string]file

// author makes random projects. No two of its lines are equal, so every diff
// algorithm finds the same changes.
type author struct {
	*rand.Rand
	lines int
}

func newAuthor(seed int) *author { return &author{Rand: rand.New(rand.NewPCG(uint64(seed), 1))} }

func (a *author) line() string {
	a.lines++
	return fmt.Sprintf("line %04d\n", a.lines)
}

func (a *author) file() file {
	switch a.IntN(8) {
	case 0:
		return file{strings.TrimSpace(a.line()), 0}
	case 1:
		return file{"\x00" + a.line(), 0o644}
	}
	f := file{perm: 0o644}
	for range 16 {
		f.content += a.line()
	}
	return f
}

// put adds a file under one of few names, in place of whatever is in its way.
func (a *author) put(p project, f file) {
	names := []string{"a", "b", "c", "d", "d/e", "d/f", "g/h/i", "g/h", "j k", "é"}
	name := names[a.IntN(len(names))]
	maps.DeleteFunc(p, func(other string, _ file) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	p[name] = f
}

func (a *author) project() project {
	p := project{}
	for range 4 {
		a.put(p, a.file())
	}
	return p
}

func (a *author) edited(f file) file {
	lines := slices.Collect(strings.Lines(f.content))
	if len(lines) == 1 {
		return file{f.content + strings.TrimSpace(a.line()), f.perm}
	}
	switch at := a.IntN(len(lines)); a.IntN(3) {
	case 0:
		lines[at] = a.line()
	case 1:
		lines = slices.Insert(lines, at, a.line())
	default:
		lines = slices.Delete(lines, at, at+1)
	}
	return file{strings.Join(lines, ""), f.perm}
}

func (a *author) changed(p project) project {
	p = maps.Clone(p)
	for range 1 + a.IntN(3) {
		names := slices.Sorted(maps.Keys(p))
		name := names[a.IntN(len(names))]
		switch f, kind := p[name], a.IntN(12); {
		case kind == 0:
			a.put(p, a.file())
		case kind == 1 && len(p) > 1:
			delete(p, name)
		case kind == 2 && f.perm != 0:
			p[name] = file{f.content, f.perm ^ 0o111}
		case kind == 3:
			delete(p, name)
			a.put(p, f)
		case kind == 4 && len(f.content) > 100:
			delete(p, name)
			a.put(p, a.edited(f))
		default:
			p[name] = a.edited(f)
		}
	}
	return p
}

func (p project) store(b *repo.Batch) workspace.Files {
	want := workspace.Inventory{Files: map[string]workspace.Item{}}
	for name, f := range p {
		want.Files[name] = workspace.Item{Blob: must(b.Blob([]byte(f.content))), Link: f.perm == 0, Perm: f.perm}
	}
	return must(workspace.Reshape(b, workspace.Files{Tree: repo.EmptyTree()}, workspace.Inventory{}, want))
}

// write makes dir hold just the project, beside any hidden folders.
func (p project) write(t *testing.T, dir string) {
	t.Helper()
	ok := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, entry := range must(os.ReadDir(dir)) {
		if entry.Name()[0] != '.' {
			ok(os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	for name, f := range p {
		path := filepath.Join(dir, name)
		if ok(os.MkdirAll(filepath.Dir(path), 0o755)); f.perm == 0 {
			ok(os.Symlink(f.content, path))
		} else {
			ok(os.WriteFile(path, []byte(f.content), os.FileMode(f.perm)))
		}
	}
}
