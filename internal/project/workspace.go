package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
)

// Workspace is a folder that records in a store. The store keeps a folder of small
// files about it: root, main, current, log, restore.json and turns/.
type Workspace struct {
	Store layout.Store
	ID    string
	Root  string // where it was last seen
}

// mainFile names the main checkout of a linked git worktree. Once the worktree is
// removed, nothing else may tie its sessions to the project.
const mainFile = "main"

func (w Workspace) path(names ...string) string {
	return filepath.Join(append([]string{w.Store.Workspaces(), w.ID}, names...)...)
}

func byID(store layout.Store, id string) (Workspace, bool) {
	w := Workspace{Store: store, ID: id}
	if isPlainName(id) {
		w.Root = readValue(w.path("root"))
	}
	return w, w.Root != ""
}

// Workspaces lists the folders that have recorded in a store.
func Workspaces(store layout.Store) []Workspace {
	entries, _ := os.ReadDir(store.Workspaces())
	var all []Workspace
	for _, e := range entries {
		if w, ok := byID(store, e.Name()); ok {
			all = append(all, w)
		}
	}
	return all
}

// Lookup finds the workspace at root by its marker or, failing that, by its path.
// If the folder has moved here, the store takes note. A copy is not its original.
func Lookup(store layout.Store, root string) (Workspace, bool) {
	if w, ok := byID(store, readMarker(root).workspace); ok {
		if w.Root == root {
			return w, true
		}
		if readMarker(w.Root).workspace != w.ID {
			return w.movedTo(root), true
		}
	}
	for _, w := range Workspaces(store) {
		if w.Root == root {
			return w, true
		}
	}
	return Workspace{}, false
}

// movedTo notes a workspace's new place, also in its git worktrees. It cannot fail,
// as a store that cannot be written can still be read.
func (w Workspace) movedTo(root string) Workspace {
	for _, other := range Workspaces(w.Store) {
		if readValue(other.path(mainFile)) == w.Root {
			_ = writeValue(other.path(mainFile), root)
		}
	}
	w.Root = root
	_ = writeValue(w.path("root"), root)
	return w
}

// belongsTo reports whether the workspace is the checkout at main, or is or was one
// of its git worktrees.
func (w Workspace) belongsTo(main string) bool {
	return w.Root == main || mainCheckout(w.Root) == main || readValue(w.path(mainFile)) == main
}

// enter adds a workspace to the store, where it counts once its root is written.
func (w Workspace) enter() error {
	if main := mainCheckout(w.Root); main != w.Root {
		if err := writeValue(w.path(mainFile), main); err != nil {
			return err
		}
	}
	return writeValue(w.path("root"), w.Root)
}

// Register returns the workspace at root, entering it in the store and marking the
// folder if needed.
func Register(ctx context.Context, store layout.Store, root string) (Workspace, error) {
	m := readMarker(root)
	if w, ok := byID(store, m.workspace); ok && w.Root == root && (m.store != "" || nameInDataDir(store) == "") {
		return w, nil
	}
	lock, err := disk.Acquire(ctx, store.Path("locks", "register"), disk.Exclusive, layout.LockWait)
	if err != nil {
		return Workspace{}, err
	}
	defer lock.Release()
	old := readMarker(root)
	_, known := byID(store, old.workspace)
	w, found := Lookup(store, root)
	if !found {
		w = Workspace{Store: store, ID: old.workspace, Root: root}
		if known || w.ID == "" {
			w.ID = uuid.NewString()
		}
		if err := w.enter(); err != nil {
			return Workspace{}, err
		}
	}
	if m = (marker{store: cmp.Or(old.store, nameInDataDir(store)), workspace: w.ID}); m != old {
		// A folder that cannot be written is still found by its path.
		if err := m.write(root); err != nil && !errors.Is(err, fs.ErrPermission) {
			return Workspace{}, err
		}
	}
	return w, nil
}

// Current is the session last started, resumed or recorded here, or one that was
// pulled to be resumed here, or empty.
func (w Workspace) Current() string {
	id := readValue(w.path("current"))
	if bound, ok := Of(w.Store, id); ok && bound.ID != w.ID || !ok && !Pulled(w.Store, id) {
		return ""
	}
	return id
}

// SetCurrent makes a session the current one.
func (w Workspace) SetCurrent(session string) error { return writeValue(w.path("current"), session) }

// Bind makes this the workspace in which a session records and restores.
func (w Workspace) Bind(session string) error { return writeValue(bindingFile(w.Store, session), w.ID) }

// Of returns a session's workspace. The tie is local and untracked, so no session
// from elsewhere can point a restore at a folder.
func Of(store layout.Store, session string) (Workspace, bool) {
	if session == "" {
		return Workspace{}, false
	}
	return byID(store, readValue(bindingFile(store, session)))
}

func bindingFile(store layout.Store, session string) string {
	return filepath.Join(store.Live(session), "workspace")
}

func readValue(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func writeValue(path, value string) error {
	if readValue(path) == value {
		return nil
	}
	if err := disk.EnsureDir(filepath.Dir(path)); err != nil {
		return err
	}
	return disk.WriteFile(path, []byte(value), 0o600)
}
