package repo_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/repo"
)

func TestIntactBlobsNeverVouchesForDamage(t *testing.T) {
	fatal := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := testutil.NewHome(t)
	r, err := repo.Init(filepath.Join(home.Temp, "store"), "readme\n")
	fatal(err)
	b := r.NewBatch()
	var ids []repo.ID
	var entries []repo.TreeEntry
	for i := range 5 {
		id, err := b.Blob(fmt.Append(nil, strings.Repeat("a line that all share\n", 100), i))
		fatal(err)
		ids, entries = append(ids, id), append(entries, repo.TreeEntry{Name: fmt.Sprint(i), Mode: repo.ModeFile, ID: id})
	}
	tree, err := b.Tree(entries)
	fatal(err)
	commit, err := b.Commit(repo.Commit{Tree: tree, Message: "m\n"})
	fatal(err)
	fatal(b.Publish(t.Context(), repo.RefUpdate{Name: "refs/heads/x", New: commit}))
	fatal(r.Close())
	home.Git(r.Dir(), "repack", "-adfq") // The blobs become deltas of one.

	packs, err := filepath.Glob(filepath.Join(r.Dir(), "objects", "pack", "*.pack"))
	fatal(err)
	sound, err := os.ReadFile(packs[0])
	fatal(err)
	fatal(os.Chmod(packs[0], 0o600))
	missing := repo.Hash(repo.BlobObject, []byte("missing"))
	for at := -1; at < len(sound); at += 3 {
		data := bytes.Clone(sound)
		if at >= 0 {
			data[at] ^= 0x10
		}
		fatal(os.WriteFile(packs[0], data, 0o600))
		r, err := repo.Open(r.Dir())
		fatal(err)
		intact := r.IntactBlobs(append([]repo.ID{tree, missing}, ids...))
		if intact[tree] || intact[missing] {
			t.Fatal("vouched for a tree or a missing blob")
		}
		for _, id := range ids {
			if at < 0 && !intact[id] {
				t.Fatalf("%s is sound but not vouched for", id)
			}
			if intact[id] {
				fatal(r.Check(id))
			}
		}
		fatal(r.Close())
	}
}
