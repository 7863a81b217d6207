package main

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandHasHelpAndDistinctFlags(t *testing.T) {
	var check func(path string, c command)
	check = func(path string, c command) {
		if c.summary == "" || !strings.Contains(c.example, "sessgit") {
			t.Errorf("%s lacks a summary or an example", path)
		}
		var names []string
		for _, flag := range c.allFlags() {
			for _, name := range flag.Names() {
				if slices.Contains(names, name) {
					t.Errorf("%s has two flags named %s", path, name)
				}
				names = append(names, name)
			}
		}
		for _, sub := range c.subcommands {
			check(path+" "+sub.name, sub)
		}
	}
	for _, c := range rootCommand().subcommands {
		check(c.name, c)
	}
}

func TestAPanicBecomesAFailure(t *testing.T) {
	got := classify(guarded(func() error { panic("boom") }))
	if got.status != exitFailed || got.code != "internal" || !strings.Contains(got.Error(), "boom") {
		t.Errorf("got status %d, code %s: %v", got.status, got.code, got)
	}
}

func TestWrapKeepsWordsAndIndentation(t *testing.T) {
	got := wrap("  one two 日本語 averyverylongword x", 9)
	if want := []string{"  one two ", "日本語 ", "averyverylongword ", "x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
