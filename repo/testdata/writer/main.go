// Command writer makes every kind of change to the store named by its argument,
// for tests that inject faults. It prints each step once it is acknowledged.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/sessgit/sessgit/internal/disk"
	"github.com/sessgit/sessgit/repo"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		disk.Finish()
		os.Exit(1)
	}
}

func main() {
	ctx := context.Background()
	r := must(repo.Init(os.Args[1], "readme\n"))
	fmt.Println("created")

	b := r.NewBatch()
	blob := must(b.Blob([]byte("checkpointed\n")))
	check(b.Checkpoint("key"))
	tree := must(b.Tree([]repo.TreeEntry{{Name: "file", Mode: repo.ModeFile, ID: blob}}))
	commit := must(b.Commit(repo.Commit{Tree: tree}))
	check(b.Publish(ctx, repo.RefUpdate{Name: "refs/heads/session/a", New: commit}, repo.RefUpdate{Name: "refs/heads/gone", New: commit}))
	fmt.Println("published")

	check(r.Consolidate(ctx))
	check(r.UpdateRef(ctx, repo.RefUpdate{Name: "refs/heads/gone", Old: commit}))
	fmt.Println("deleted")
	disk.Finish()
}
