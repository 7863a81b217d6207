package patch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/patch"
	"github.com/sessgit/sessgit/internal/workspace"
	"github.com/sessgit/sessgit/repo"
)

func summary(files []patch.File) []string {
	var lines []string
	for _, f := range files {
		line := fmt.Sprintf("%s %s %s +%d -%d", f.Status, f.OldPath, f.Path, f.Added, f.Deleted)
		if f.Binary {
			line += " binary"
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestDiff(t *testing.T) {
	s := newStore(t)
	from := s.record(tree{
		"edit": plain("a\nb\n"), "gone": plain("1\n2"), "image": plain("\x00a"), "mode": plain("m"), "same": plain("s"),
		"old/x": plain("twin"), "old/y": plain("twin"), "empty": plain(""), "target": plain("t"),
	})
	to := s.record(tree{
		"edit": plain("a\nB\nc\n"), "image": plain("text now"), "mode": script("m"), "same": plain("s"),
		"new/a": plain("twin"), "new/b": plain("twin"), "new/x": plain("twin"), "void": plain(""), "link": link("t"),
	})
	equal(t, summary(s.diff(from, to, patch.Options{})), []string{
		"modified edit +2 -1", "deleted empty +0 -0", "deleted gone +0 -2", "modified image +0 -0 binary", "added link +1 -0",
		"modified mode +0 -0", "renamed old/y new/a +0 -0", "added new/b +1 -0", "renamed old/x new/x +0 -0",
		"deleted target +0 -1", "added void +0 -0",
	})
	equal(t, summary(s.diff(from, to, patch.Options{Paths: []string{"old/", "new/x", "ed"}, NoRenames: true})), []string{
		"added new/x +1 -0", "deleted old/x +0 -1", "deleted old/y +0 -1",
	})
	equal(t, s.diff(from, to, patch.Options{Paths: []string{"."}}), s.diff(from, to, patch.Options{}))
	equal(t, s.patch(from, from, patch.Options{}), "")
}

func TestJSON(t *testing.T) {
	s := newStore(t)
	data, err := json.Marshal(s.diff(s.record(tree{"f": plain("a\r\nb\n")}), s.record(tree{"f": script("a\r\nc")}), patch.Options{Hunks: true}))
	equal(t, err, nil)
	equal(t, string(data), `[{"path":"f","status":"modified","old_mode":"100644","new_mode":"100755","binary":false,"added":1,"deleted":1,`+
		`"hunks":[{"old_start":1,"old_lines":2,"new_start":1,"new_lines":2,"lines":[{"kind":"context","old":1,"new":1,"text":"a\r"},`+
		`{"kind":"deleted","old":2,"text":"b"},{"kind":"added","new":2,"text":"c","no_newline":true}]}]}]`)
}

func TestWhatWasNotRecordedIsNotDeleted(t *testing.T) {
	s := newStore(t)
	from, to := s.record(tree{"grown": plain("1"), "cache/a": plain("2"), "gone": plain("3")}), s.record(tree{})
	manifest, err := workspace.ReadManifest(s.batch.Repo(), to)
	equal(t, err, nil)
	manifest.Skipped = []workspace.Skipped{{Path: "cache", Reason: "a cache"}, {Path: "grown", Reason: "too large"}}
	to.Manifest, err = manifest.Write(s.batch)
	equal(t, err, nil)
	equal(t, summary(s.diff(from, to, patch.Options{})), []string{"deleted gone +0 -1"})
	equal(t, s.diff(from, workspace.Files{}, patch.Options{}), nil)
	equal(t, len(s.diff(workspace.Files{}, from, patch.Options{})), 3)
}

func TestAMissingBlobIsAnErrorThatNamesTheFile(t *testing.T) {
	s := newStore(t)
	id, err := s.batch.Tree([]repo.TreeEntry{{Name: "lost", Mode: repo.ModeFile, ID: repo.Hash(repo.BlobObject, []byte("never stored"))}})
	equal(t, err, nil)
	to := workspace.Files{Tree: id}
	files, err := patch.Changes(t.Context(), s.batch.Repo(), workspace.Files{}, to, patch.Options{})
	equal(t, err, nil)
	equal(t, summary(files), []string{"added lost +0 -0"})
	err = patch.Write(t.Context(), new(strings.Builder), s.batch.Repo(), workspace.Files{}, to, patch.Options{})
	if !errors.Is(err, repo.ErrDamaged) || !strings.Contains(err.Error(), `"lost"`) {
		t.Fatal(err)
	}
}

func TestCancel(t *testing.T) {
	s := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range patch.Diff(ctx, s.batch.Repo(), workspace.Files{}, s.record(tree{"a": plain("a"), "b": plain("b"), "c": plain("c")}), patch.Options{}) {
		errs = append(errs, err)
		cancel()
	}
	equal(t, errs, []error{nil, context.Canceled})
}
