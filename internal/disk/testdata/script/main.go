// Command script makes one change through package disk for each argument, such
// as "rename a b", and prints each failure. Faults are tested on it.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sessgit/sessgit/internal/disk"
)

func main() {
	files := map[string]*disk.File{}
	for _, step := range os.Args[1:] {
		words := append(strings.Fields(step), "")
		if err := run(files, words[0], words[1], words[2]); err != nil {
			fmt.Println(err)
		}
	}
	disk.Finish()
}

func run(files map[string]*disk.File, verb, a, b string) (err error) {
	switch verb {
	case "create":
		files[a], err = disk.OpenFile(a, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	case "open":
		files[a], err = disk.OpenFile(a, os.O_WRONLY|os.O_APPEND, 0)
	case "write":
		_, err = files[a].Write([]byte(b))
	case "truncate":
		err = files[a].Truncate(1)
	case "sync":
		err = files[a].Sync()
	case "syncdir":
		err = disk.SyncDir(a)
	case "rename":
		err = disk.Rename(a, b)
	case "link":
		err = disk.Link(a, b)
	case "symlink":
		err = disk.Symlink(a, b)
	case "remove":
		err = disk.RemoveAll(a)
	case "mkdir":
		err = disk.Mkdir(a, 0o755)
	case "seal":
		err = disk.Chmod(a, 0o555)
	case "ensure":
		err = disk.EnsureDir(a)
	case "replace":
		err = disk.WriteFile(a, []byte(b), 0o644)
	case "replace-eight":
		var group errgroup.Group
		for i := range 8 {
			group.Go(func() error { return disk.WriteFile(a+strconv.Itoa(i), []byte(b), 0o644) })
		}
		err = group.Wait()
	default:
		panic("no verb " + verb)
	}
	return err
}
