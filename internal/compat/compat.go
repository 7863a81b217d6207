// Package compat holds the tests that keep sessgit's two promises: what a release
// offered keeps working, and what a release stored keeps opening.
//
// testdata/api.txt and cli.txt list what has been offered, and only grow. Each
// testdata/store-v*.tar.gz is a store as a release wrote it, and never changes.
package compat

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite generated files, and add what is new to the listings of promises")

// Generated fails the test unless the file at path holds want. With -update it writes it.
func Generated(t testing.TB, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) == want {
		return
	}
	if !*update {
		t.Errorf("%s is out of date: run this test with -update", path)
	} else if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
		t.Error(err)
	}
}

// Promised fails the test if a line of the listing at path is no longer offered,
// whatever the flags. New lines must be added to it, which -update does.
func Promised(t testing.TB, path string, offered []string) {
	t.Helper()
	listing, _ := os.ReadFile(path)
	offered = slices.Compact(slices.Sorted(slices.Values(offered)))
	kept := true
	for line := range strings.Lines(string(listing)) {
		if _, found := slices.BinarySearch(offered, strings.TrimSpace(line)); !found {
			t.Errorf("%s promises what is now removed or changed: %s", path, strings.TrimSpace(line))
			kept = false
		}
	}
	if kept {
		Generated(t, path, strings.Join(offered, "\n")+"\n")
	}
}
