package snapshot

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sessgit/sessgit/internal/problem"
	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/repo"
)

// minCommitPrefix is git's shortest abbreviation.
const minCommitPrefix = 4

// Rev is a resolved revision.
type Rev struct {
	// Session is the session that it was reached through. For a turn that a fork
	// inherited this is the fork, while Snapshot.Session is the source.
	Session  string
	Snapshot Snapshot
	// Whole means that only a session was named, so Snapshot is its tip.
	Whole bool
}

// turnSpec is the part of a revision after the '@'.
type turnSpec struct {
	turn, step int
	before     bool
}

// Resolve finds a revision:
//
//	SESSION        its tip
//	[SESSION]@N    the end of turn N; 0 is the baseline
//	[SESSION]@N^   just before turn N, the user's edits included
//	[SESSION]@N.K  step K of turn N
//	NAME           a named snapshot
//	COMMIT         a commit id
//
// Exact ids win, and unique prefixes work. Where rev names no session, current is
// used; an empty rev is its tip.
func (s *Store) Resolve(rev, current string) (Rev, error) {
	if rev == "" {
		return s.whole(current)
	}
	if _, err := s.ref(rev); !errors.Is(err, ErrNotFound) {
		return s.whole(rev)
	}
	at := strings.LastIndexByte(rev, '@')
	if at < 0 {
		return s.resolveWord(rev, current)
	}
	spec, ok := parseTurn(rev[at+1:])
	if !ok {
		return Rev{}, problem.New(journal.ErrInvalid, "%.100q is not a revision: write @N, @N^ or @N.K, with N a turn number", rev)
	}
	if at > 0 {
		var err error
		if current, err = s.Find(rev[:at]); err != nil {
			return Rev{}, err
		}
	}
	snap, err := s.resolveTurn(current, spec)
	return Rev{Session: current, Snapshot: snap}, err
}

func parseTurn(text string) (spec turnSpec, ok bool) {
	text, spec.before = strings.CutSuffix(text, "^")
	turn, step, hasStep := strings.Cut(text, ".")
	n, err := strconv.ParseUint(turn, 10, 31)
	spec.turn = int(n)
	if err != nil || !hasStep {
		return spec, err == nil
	}
	k, err := strconv.ParseUint(step, 10, 31)
	spec.step = int(k)
	return spec, err == nil && k > 0
}

func (s *Store) resolveTurn(id string, spec turnSpec) (Snapshot, error) {
	if id == "" {
		return Snapshot{}, errNoCurrent()
	}
	if spec.before && spec.step == 0 {
		b, err := s.Load(id)
		if err != nil {
			return Snapshot{}, err
		}
		return s.beforeTurn(b, spec.turn)
	}
	tip, err := s.Tip(id)
	switch {
	case err != nil:
		return Snapshot{}, err
	case spec.step == 0:
		return s.AfterTurn(tip, spec.turn)
	}
	snap, err := s.step(tip, spec.turn, spec.step)
	if err != nil || !spec.before {
		return snap, err
	}
	return s.Read(snap.Parent)
}

func errNoCurrent() error {
	return problem.New(ErrNotFound, "this folder has no current session: name one from sessgit list, or run sessgit start")
}

func (s *Store) whole(id string) (Rev, error) {
	if id == "" {
		return Rev{}, errNoCurrent()
	}
	tip, err := s.Tip(id)
	return Rev{Session: id, Snapshot: tip, Whole: true}, err
}

// Find returns the id of the session that prefix names, exactly or as the start of
// only one id.
func (s *Store) Find(prefix string) (string, error) {
	if _, err := s.ref(prefix); !errors.Is(err, ErrNotFound) {
		return prefix, nil
	}
	ids, err := s.sessionsStarting(prefix)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", noSession(prefix)
	case len(ids) > 1:
		return "", ambiguous(prefix, len(ids))
	}
	return ids[0], nil
}

func (s *Store) sessionsStarting(prefix string) ([]string, error) {
	all, err := s.Sessions()
	var ids []string
	for _, id := range all {
		if prefix != "" && strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func ambiguous(word string, n int) error {
	return problem.New(journal.ErrInvalid, "%q fits %d sessions or snapshots: give more of the id, or name the session with -s", word, n)
}

// resolveWord tries the current session's names, then id prefixes, then every session's names.
func (s *Store) resolveWord(word, current string) (Rev, error) {
	found, err := s.named(word, []string{current})
	if err == nil && len(found) == 0 {
		found, err = s.prefixed(word, current)
	}
	if err == nil && len(found) == 0 {
		var all []string
		if all, err = s.Sessions(); err == nil {
			found, err = s.named(word, all)
		}
	}
	switch {
	case err != nil:
		return Rev{}, err
	case len(found) == 0:
		return Rev{}, problem.New(ErrNotFound, "no session, snapshot name or commit %.100q: see sessgit list and sessgit log", word)
	case len(found) > 1:
		return Rev{}, ambiguous(word, len(found))
	}
	return found[0], nil
}

// named finds a name in each of the sessions. A snapshot that forks share counts once.
func (s *Store) named(name string, sessions []string) ([]Rev, error) {
	var found []Rev
	seen := map[repo.ID]int{}
	for _, id := range sessions {
		tip, err := s.Tip(id)
		number, ok := tip.Session.Names[name]
		if err != nil || !ok {
			continue
		}
		snap, err := s.At(tip, number)
		if err != nil {
			return nil, err
		}
		if i, dup := seen[snap.Commit]; !dup {
			seen[snap.Commit], found = len(found), append(found, Rev{Session: id, Snapshot: snap})
		} else if snap.Session.ID == id {
			found[i].Session = id
		}
	}
	return found, nil
}

func (s *Store) prefixed(word, current string) ([]Rev, error) {
	ids, err := s.sessionsStarting(word)
	if err != nil {
		return nil, err
	}
	if len(ids) > 1 {
		return nil, ambiguous(word, len(ids))
	}
	var found []Rev
	for _, id := range ids {
		rev, err := s.whole(id)
		if err != nil {
			return nil, err
		}
		found = append(found, rev)
	}
	hex := strings.ToLower(word)
	if len(hex) < minCommitPrefix || len(hex) > 2*len(repo.ID{}) || strings.Trim(hex, "0123456789abcdef") != "" {
		return found, nil
	}
	commits, err := s.repo.Expand(hex)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	for _, commit := range commits {
		snap, err := s.Read(commit)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if id, err := s.holder(snap, current); err != nil {
			return nil, err
		} else if id != "" {
			found = append(found, Rev{Session: id, Snapshot: snap})
		}
	}
	return found, nil
}

// holder returns a session whose history holds snap, preferring current, then the
// one that took it, or else "". A commit that no branch reaches is no revision: gc may take
// its files at any time.
func (s *Store) holder(snap Snapshot, current string) (string, error) {
	for _, id := range []string{current, snap.Session.ID} {
		if s.holds(id, snap) {
			return id, nil
		}
	}
	all, err := s.Sessions()
	for _, id := range all {
		if s.holds(id, snap) {
			return id, nil
		}
	}
	return "", err
}

func (s *Store) holds(id string, snap Snapshot) bool {
	tip, err := s.Tip(id)
	if err != nil || tip.Session.Birth != snap.Session.Birth && tip.Session.Lineage == nil {
		return false
	}
	at, err := s.At(tip, snap.Number)
	return err == nil && at.Commit == snap.Commit
}
