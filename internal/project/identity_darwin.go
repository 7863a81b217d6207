package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func identify(dir string) identity {
	var st unix.Stat_t
	if unix.Stat(dir, &st) != nil {
		return identity{}
	}
	return identity{st.Ino, max(st.Btim.Nano(), 0)}
}

// spelledOnDisk undoes the case in which a path was typed, which the disk disregards.
func spelledOnDisk(dir string) string {
	parent, typed := filepath.Dir(dir), filepath.Base(dir)
	if parent == dir {
		return dir
	}
	parent = spelledOnDisk(parent)
	f, err := os.Open(parent)
	if err != nil {
		return filepath.Join(parent, typed)
	}
	defer f.Close()
	names, _ := f.Readdirnames(0) // A name that cannot be listed stays as typed.
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) })
	if i < 0 || slices.Contains(names, typed) {
		return filepath.Join(parent, typed)
	}
	return filepath.Join(parent, names[i])
}
