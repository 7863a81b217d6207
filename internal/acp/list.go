package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/project"
	"github.com/sessgit/sessgit/session"
)

const pageSize = 50

type listResult struct {
	Sessions   []listedSession `json:"sessions"`
	NextCursor string          `json:"nextCursor,omitempty"`
}

type listedSession struct {
	SessionID string    `json:"sessionId"`
	Cwd       string    `json:"cwd"`
	Title     string    `json:"title,omitempty"`
	UpdatedAt time.Time `json:"updatedAt"`
	Meta      raw       `json:"_meta"`
}

// listKey orders sessions, newest first. A cursor is the key of the last one given,
// so that sessions added meanwhile do not shift the next page.
type listKey struct {
	Updated, Created time.Time
	ID               string
}

func (k listKey) compare(o listKey) int {
	return cmp.Or(o.Updated.Compare(k.Updated), o.Created.Compare(k.Created), cmp.Compare(k.ID, o.ID))
}

type candidate struct {
	key        listKey
	store      *session.Store
	cwd, title string
}

func (p *proxy) listSessions(m message) {
	var result listResult
	var err error
	p.unlocked(func() { result, err = p.list(m.params) })
	p.respond(m, encode(result), err)
}

func (p *proxy) list(params raw) (listResult, error) {
	result, cwd := listResult{Sessions: []listedSession{}}, params.text("cwd")
	if params.has("cwd") && !filepath.IsAbs(cwd) {
		return result, fail(codeBadParams, "cwd is %.200q: give a folder's absolute path, or leave it out", cwd)
	}
	var after listKey
	if params.has("cursor") {
		data, err := base64.RawURLEncoding.DecodeString(params.text("cursor"))
		if err != nil || json.Unmarshal(data, &after) != nil || after.ID == "" {
			return result, fail(codeBadParams, "the cursor is not one that session/list gave: list again without it")
		}
	}
	all := slices.DeleteFunc(p.candidates(cwd), func(c candidate) bool { return after.ID != "" && c.key.compare(after) <= 0 })
	slices.SortFunc(all, func(a, b candidate) int { return a.key.compare(b.key) })
	if len(all) > pageSize {
		all = all[:pageSize]
		result.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(encode(all[pageSize-1].key)))
	}
	for _, c := range all {
		s, _, err := get(c.store, c.key.ID)
		id := ""
		if err == nil {
			id, err = s.editorID(newID())
		}
		if err != nil {
			p.logf("session %s cannot be listed: %v", c.key.ID, err)
			continue
		}
		meta := raw("{}").withText("sessgit.session", c.key.ID)
		result.Sessions = append(result.Sessions, listedSession{SessionID: id, Cwd: c.cwd, Title: c.title, UpdatedAt: c.key.Updated, Meta: meta})
	}
	return result, nil
}

// candidates returns the principal's sessions in cwd, or in every folder. A store
// that cannot be read does not fail the list.
func (p *proxy) candidates(cwd string) (all []candidate) {
	dirs, err := p.catalog.dirs()
	if err != nil {
		p.logf("%v", err)
	}
	if root, err := project.RootIn(layout.Store(p.catalog.only), cwd); cwd != "" && err == nil {
		if store, err := p.catalog.storeFor(root); err == nil {
			dirs = []string{store.Dir()}
		}
	}
	for _, dir := range dirs {
		store, err := p.catalog.open(dir)
		var infos []session.Info
		if err == nil {
			infos, err = store.List(context.Background(), session.ListOptions{})
		}
		if err != nil {
			p.logf("the store %s cannot be listed: %v", dir, err)
		}
		for _, info := range infos {
			folder := folderOf(info.Cwd, workspaceOf(store, info))
			if p.catalog.owns(info.Principal) && filepath.IsAbs(folder) && (cwd == "" || project.RealPath(folder) == project.RealPath(cwd)) {
				all = append(all, candidate{listKey{info.UpdatedAt, info.CreatedAt, info.ID}, store, cmp.Or(cwd, folder), info.Title})
			}
		}
	}
	return all
}

// workspaceOf is a session's workspace, or its source's if it is a fork that has none
// yet. Where the tie cannot be read the session is listed by its cwd, and opening it says why.
func workspaceOf(store *session.Store, info session.Info) string {
	own, err := project.Of(layout.Store(store.Dir()), info.ID)
	if err == nil && !own.Exists() && info.Lineage != nil {
		own, _ = project.Of(layout.Store(store.Dir()), info.Lineage.Session)
	}
	return own.Root
}

// folderOf is where a session is: its recorded cwd, unless its workspace has moved away.
func folderOf(cwd, workspace string) string {
	if rel, err := filepath.Rel(workspace, project.RealPath(cwd)); workspace == "" || err == nil && filepath.IsLocal(rel) && cwd != "" {
		return cwd
	}
	return workspace
}
