//go:build ignore

// Refresh copies the lexers that the viewer embeds, and their licence, from the
// version of chroma in go.mod. Run it with go generate.
package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const languages = `bash c c# c++ css diff docker hcl html ini java javascript json kotlin lua
makefile php python react ruby rust sql swift toml typescript xml yaml`

func main() {
	if err := refresh("lexers"); err != nil {
		log.Fatal(err)
	}
}

func refresh(dir string) error {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v2").Output()
	if err != nil {
		return err
	}
	files := []string{"COPYING"}
	for language := range strings.FieldsSeq(languages) {
		files = append(files, filepath.Join("lexers", "embedded", language+".xml"))
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), file))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(file)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
