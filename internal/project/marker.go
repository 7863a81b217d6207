package project

import (
	"os"
	"path/filepath"
	"strings"
)

// markerDir is what the first release put in a workspace. It is read, and never written.
const markerDir = ".sessgit"

// marker is the content of .sessgit/ids. A cloned project can plant that file, so
// it holds only plain names, and anything else in it is ignored.
type marker struct {
	store     string // a folder in the data folder; empty if only other stores were used
	workspace string
}

func readMarker(root string) marker {
	var m marker
	path := filepath.Join(root, markerDir, "ids")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return m
	}
	data, _ := os.ReadFile(path) // Without its marker, a folder is found by its path.
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		switch words := strings.Fields(line); {
		case len(words) != 2 || !isPlainName(words[1]):
		case words[0] == "store":
			m.store = words[1]
		case words[0] == "workspace":
			m.workspace = words[1]
		}
	}
	return m
}

func isPlainName(name string) bool {
	return name != "" && len(name) <= 80 && !strings.ContainsFunc(name, func(r rune) bool { return !isPlain(r) })
}

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}

// HasMarker reports whether the first release, or the user, has marked a folder as a workspace.
func HasMarker(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, markerDir))
	return err == nil && info.IsDir()
}
