package testutil

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// WriteFiles writes each slash-separated path under dir, with its folders. A
// path that ends in a slash is an empty folder.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if strings.HasSuffix(name, "/") {
			must(t, os.MkdirAll(path, 0o755))
			continue
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// ReadTree describes everything under dir but .git and .sessgit, at any depth,
// by slash-separated path: "file 644 CONTENT", "dir 755", "link TARGET" or
// "special 644".
func ReadTree(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		if d.Name() == ".git" || d.Name() == ".sessgit" {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		name, err := filepath.Rel(dir, path)
		if err == nil {
			tree[filepath.ToSlash(name)], err = describe(path)
		}
		return err
	}))
	return tree
}

func describe(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	switch mode := info.Mode(); mode.Type() {
	case 0:
		content, err := os.ReadFile(path)
		return fmt.Sprintf("file %03o %s", mode.Perm(), content), err
	case fs.ModeDir:
		return fmt.Sprintf("dir %03o", mode.Perm()), nil
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		return "link " + target, err
	default:
		return fmt.Sprintf("special %03o", mode.Perm()), nil
	}
}
