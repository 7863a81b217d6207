//go:build ignore

// Refresh copies the rules that this package embeds, and their licence, from a
// release of gitleaks. Run it with go generate, after raising the version below.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// The version is here and not in go.mod, because nothing imports the module.
const module = "github.com/zricethezav/gitleaks/v8@v8.30.1"

func main() {
	if err := refresh("gitleaks"); err != nil {
		log.Fatal(err)
	}
}

func refresh(dir string) error {
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = os.TempDir() // outside our module, so that go.sum stays as it is
	out, err := download.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	var source struct{ Dir string }
	if err := json.Unmarshal(out, &source); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range []string{"LICENSE", filepath.Join("config", "gitleaks.toml")} {
		data, err := os.ReadFile(filepath.Join(source.Dir, file))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(file)), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
