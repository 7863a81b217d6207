package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/repo"
)

var (
	// ErrNotFound is returned for a store, session or revision that does not exist.
	ErrNotFound = repo.ErrNotFound
	// ErrExists is returned when a session id or snapshot name is taken.
	ErrExists = errors.New("already exists")
	// ErrVersion is returned for data in a format that this release does not know.
	ErrVersion = problem.ErrVersion
)

const readme = `# A sessgit store

This bare git repository holds coding-agent sessions. Each session is a branch
named session/<id>, and each turn is one commit:

    session.json    what kind of snapshot this is, and the session's metadata
    manifest.json   paths left out and why, file modes, empty folders
    journal/        the conversation as JSON lines; join the files in name order
    native/         the agent's own transcript, byte for byte, joined likewise
    workspace/      the project's files

Try "git log --graph --all" or "git show session/<id>". Reading, cloning and
"git gc" are always safe. Leave changing the branches to sessgit.
`

// Store is the sessions of one repository.
type Store struct {
	repo *repo.Repo
	dir  layout.Store
}

// Open opens the store in dir. It returns [ErrNotFound] if there is none.
func Open(dir string) (*Store, error) { return wrap(repo.Open(dir)) }

// Init opens the store in dir, creating it if needed.
func Init(dir string) (*Store, error) { return wrap(repo.Init(dir, readme)) }

func wrap(r *repo.Repo, err error) (*Store, error) {
	if err != nil {
		return nil, err
	}
	return &Store{repo: r, dir: layout.Store(r.Dir())}, nil
}

// Repo gives the objects and refs under the store.
func (s *Store) Repo() *repo.Repo { return s.repo }

// Close releases the store's open files.
func (s *Store) Close() error { return s.repo.Close() }

// Sessions returns the id of every session, readable or not.
func (s *Store) Sessions() ([]string, error) {
	refs, err := s.repo.Refs(layout.BranchPrefix)
	ids := make([]string, 0, len(refs))
	for _, ref := range refs {
		if id, ok := layout.SessionOf(ref); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Tip returns a session's newest snapshot.
func (s *Store) Tip(id string) (Snapshot, error) {
	commit, err := s.ref(id)
	if err != nil {
		return Snapshot{}, err
	}
	tip, err := s.Read(commit)
	if err == nil && tip.Session.ID != id {
		err = problem.New(repo.ErrDamaged, "the branch of session %q holds session %q: run sessgit verify", id, tip.Session.ID)
	}
	return tip, err
}

func (s *Store) ref(id string) (repo.ID, error) {
	if CheckID(id) != nil {
		return repo.ID{}, noSession(id)
	}
	commit, err := s.repo.Ref(layout.Ref(id))
	if errors.Is(err, repo.ErrNotFound) {
		err = noSession(id)
	}
	return commit, err
}

func noSession(id string) error {
	return problem.New(ErrNotFound, "no session %q: see sessgit list --all", id)
}

// Branch is a session as it stands.
type Branch struct {
	Tip   Snapshot // the newest commit
	State State    // the tip's state with the live journal folded in
}

// Load reads a session as it stands. Its cost does not grow with the session.
func (s *Store) Load(id string) (Branch, error) {
	live, tip, err := s.openLive(id)
	if err != nil {
		return Branch{}, err
	}
	defer live.close()
	state, err := live.fold(tip)
	return Branch{Tip: tip, State: state}, err
}

// Delete removes a session's branch, live journal and sidecar, and reports
// whether there was one. Its objects stay until a gc finds them unreachable.
func (s *Store) Delete(ctx context.Context, id string) (bool, error) {
	if CheckID(id) != nil {
		return false, nil
	}
	lock, err := s.dir.Lock(ctx, disk.Exclusive)
	if err != nil {
		return false, err
	}
	defer lock.Release()
	commit, err := s.ref(id)
	if errors.Is(err, ErrNotFound) {
		return false, s.removeUntracked(id)
	}
	if damaged := errors.Is(err, repo.ErrDamaged); err == nil || damaged {
		err = s.repo.UpdateRef(ctx, repo.RefUpdate{Name: layout.Ref(id), Old: commit, Reason: "delete", Repair: damaged})
	}
	if err != nil {
		return false, err
	}
	return true, s.removeUntracked(id)
}

// removeUntracked clears what a session keeps beside its branch.
func (s *Store) removeUntracked(id string) error {
	for _, dir := range []string{s.dir.Live(id), s.dir.Sidecar(id), s.dir.SessionCache(id)} {
		if _, err := os.Lstat(dir); disk.IsMissing(err) {
			continue
		}
		if err := disk.RemoveAll(dir); err != nil {
			return err
		}
		if err := disk.SyncDir(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}

func now() time.Time { return time.Now().UTC() }
