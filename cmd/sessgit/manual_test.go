package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// readAll returns the text of the module's files that match, by their paths.
func readAll(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(moduleRoot, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(data)
		}
	}
	return texts
}

func TestManualLinksLeadToFilesAndHeadings(t *testing.T) {
	pages := readAll(t, "README.md", "docs/*.md")
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	headings, linked := map[string]bool{}, map[string]bool{}
	for page, text := range pages {
		for _, h := range heading.FindAllStringSubmatch(text, -1) {
			headings[page+"#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")] = true
		}
	}
	front := filepath.Join(moduleRoot, "README.md")
	for page, text := range pages {
		for _, l := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !headings[target+"#"+l[2]] {
				t.Errorf("%s: the link %s leads nowhere", page, l[0][1:])
			}
			linked[target] = linked[target] || page == front
		}
	}
	for page := range pages {
		if page != front && !linked[page] {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func TestManualListsEveryErrorCode(t *testing.T) {
	statuses := map[string]string{
		"exitFailed": strconv.Itoa(exitFailed), "exitUsage": strconv.Itoa(exitUsage),
		"exitProtected": strconv.Itoa(exitProtected), "signalBase": strconv.Itoa(signalBase) + "+N",
	}
	// The second form is bisect's helper, whose status is always exitFailed.
	literal, helper := regexp.MustCompile(`code: "(\w+)", status: (\w+)`), regexp.MustCompile(`\bfail\("(\w+)", `)
	inSource := map[string]string{}
	for path, text := range readAll(t, "cmd/sessgit/*.go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, m := range literal.FindAllStringSubmatch(text, -1) {
			if other, seen := inSource[m[1]]; seen && other != statuses[m[2]] {
				t.Errorf("%s: the code %s has a second status, %s", path, m[1], m[2])
			}
			inSource[m[1]] = statuses[m[2]]
		}
		for _, m := range helper.FindAllStringSubmatch(text, -1) {
			inSource[m[1]] = statuses["exitFailed"]
		}
	}

	row, code := regexp.MustCompile("(?m)^\\| (`.+?`) \\| (\\S+) \\|"), regexp.MustCompile(`\w+`)
	listed := map[string]string{}
	for _, text := range readAll(t, "docs/troubleshooting.md") {
		for _, m := range row.FindAllStringSubmatch(text, -1) {
			for _, name := range code.FindAllString(m[1], -1) {
				listed[name] = m[2]
			}
		}
	}
	if !maps.Equal(listed, inSource) {
		t.Errorf("docs/troubleshooting.md has these codes and statuses:\n%v\nThe source has:\n%v", listed, inSource)
	}
}
