package compat

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layer is the rows of the table in docs/architecture.md that go under one name.
type layer struct {
	name     string
	packages []string // One that ends in "/..." takes in the folders below it.
}

// readLayers returns the layers from the top.
func readLayers(t *testing.T) (layers []layer) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	table := regexp.MustCompile(`(?ms)^## Layers$.*?^\| *-+[^\n]*\n((?:\|[^\n]*\n)+)`).FindSubmatch(page)
	if table == nil {
		t.Fatal("docs/architecture.md has no table of layers")
	}
	quoted := regexp.MustCompile("`(.+?)`")
	for row := range strings.Lines(string(table[1])) {
		cells := strings.Split(row, "|")
		if name := strings.TrimSpace(cells[1]); name != "" {
			layers = append(layers, layer{name: name})
		}
		last := &layers[len(layers)-1]
		for _, match := range quoted.FindAllStringSubmatch(cells[2], -1) {
			last.packages = append(last.packages, match[1])
		}
	}
	return layers
}

// placeOf returns the depth of a package's layer, or -1, and the entry that names it.
func placeOf(layers []layer, path string) (depth int, entry string) {
	for depth, l := range layers {
		for _, entry := range l.packages {
			if root, family := strings.CutSuffix(entry, "/..."); module+root == path || family && strings.HasPrefix(path, module+root+"/") {
				return depth, entry
			}
		}
	}
	return -1, ""
}

// The linter sees the files of one system, and no package that is missing from the table.
func TestImportsPointDownTheTableOfLayers(t *testing.T) {
	layers := readLayers(t)
	var used []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, pkg := range loadAll(t, packages.NeedImports, "GOOS="+system) {
			depth, entry := placeOf(layers, pkg.PkgPath)
			if depth < 0 {
				t.Fatalf("%s has no row in the table of layers in docs/architecture.md", pkg.PkgPath)
			}
			used = append(used, entry)
			for path := range pkg.Imports {
				if below, other := placeOf(layers, path); below >= 0 && below <= depth && other != entry {
					t.Errorf("on %s, %s (%s) imports %s (%s), which is not below it", system, pkg.PkgPath, layers[depth].name, path, layers[below].name)
				}
			}
		}
	}
	for _, l := range layers {
		for _, entry := range l.packages {
			if !slices.Contains(used, entry) {
				t.Errorf("the table of layers names %s, which is no package", entry)
			}
		}
	}
}

func TestGeneratedRulesOfTheLinterMatchTheTableOfLayers(t *testing.T) {
	const path, marker = "../../.golangci.yml", "        # The rest is generated from the table of layers in docs/architecture.md.\n"
	config, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(config), marker)
	Generated(t, path, written+marker+depguardRules(readLayers(t)))
}

// depguardRules denies each layer's packages to all files but those of tests and higher layers.
func depguardRules(layers []layer) string {
	var out strings.Builder
	rule := func(name string, exempt, denied []string) {
		fmt.Fprintf(&out, "        %s:\n          files: [%s]\n          deny:\n", name, strings.Join(exempt, ", "))
		for i, pattern := range exempt {
			if anchor, _, _ := strings.Cut(pattern, " "); anchor[0] == '&' {
				exempt[i] = "*" + anchor[1:] // Later rules refer to this one's pattern.
			}
		}
		for _, entry := range denied {
			root, family := strings.CutSuffix(entry, "/...")
			if !family {
				root += "$"
			}
			fmt.Fprintf(&out, "            - {pkg: %s, desc: only higher layers import it}\n", module+root)
		}
	}
	isFamily := func(entry string) bool { return strings.HasSuffix(entry, "/...") }
	exempt := []string{`"!$test"`}
	for _, l := range layers {
		name := strings.ToLower(strings.ReplaceAll(l.name, " ", "-"))
		rule(name, exempt, slices.DeleteFunc(slices.Clone(l.packages), isFamily))
		for _, entry := range l.packages {
			if isFamily(entry) { // Its folders may import each other.
				rule(strings.TrimSuffix(entry, "/..."), append(exempt, notIn(entry)), []string{entry})
			}
		}
		exempt = append(exempt, "&"+name+" "+notIn(l.packages...))
	}
	return out.String()
}

// notIn is depguard's pattern for all files but those of some entries.
func notIn(entries ...string) string {
	var files []string
	for _, entry := range entries {
		files = append(files, strings.Replace(entry+"/*.go", ".../*.go", "**", 1))
	}
	return `"!**/{` + strings.Join(files, ",") + `}"`
}

// loadAll loads the module's packages, without their tests.
func loadAll(t *testing.T, mode packages.LoadMode, env ...string) []*packages.Package {
	t.Helper()
	config := &packages.Config{Mode: packages.NeedName | packages.NeedFiles | mode, Dir: "../..", Env: append(os.Environ(), env...)}
	loaded, err := packages.Load(config, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the packages: ", err)
	}
	for _, pkg := range loaded {
		for _, file := range pkg.GoFiles {
			_, _ = os.Stat(file) // go test then runs this again when the file changes.
		}
	}
	return loaded
}
