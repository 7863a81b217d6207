package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/internal/layout"
	"github.com/sessgit/sessgit/internal/testutil"
)

func TestPacksAreMergedInTheBackground(t *testing.T) {
	t.Parallel()
	home := testutil.NewHome(t)
	dir := home.Mkdir("project")
	home.MustSessgit(dir, "start")
	store := home.MustSessgit(dir, "path")
	const snapshots = 40
	for i := range snapshots {
		if err := os.WriteFile(filepath.Join(dir, "a"), []byte(strconv.Itoa(i)), 0o644); err != nil {
			t.Fatal(err)
		}
		home.MustSessgit(dir, "snapshot")
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		packs, _ := filepath.Glob(filepath.Join(store, "objects", "pack", "*.pack"))
		if len(packs) < snapshots {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d packs were never merged", len(packs))
		}
	}
	lock, err := layout.Store(store).Lock(t.Context(), disk.Exclusive) // It waits for the merge to end.
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	home.Fsck(store)
}
