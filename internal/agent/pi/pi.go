// Package pi adapts the pi coding agent.
package pi

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/project"
)

// Adapter implements [agent.Adapter].
type Adapter struct{}

// Name implements [agent.Adapter].
func (Adapter) Name() string { return "pi" }

const homeVariable = "PI_CODING_AGENT_DIR"

// Profiles implements [agent.Adapter].
func (Adapter) Profiles() agent.Profiles {
	return agent.Profiles{Variable: homeVariable, Default: ".pi/agent", Transcripts: "sessions/*/*"}
}

func home(env agent.Env) string { return Adapter{}.Profiles().Dir(env) }

// Installed implements [agent.Adapter].
func (Adapter) Installed(env agent.Env) bool { return env.Has("pi", home(env)) }

// Detect implements [agent.Adapter].
func (Adapter) Detect(r agent.Object) bool {
	return r.Has("id") && (r.Str("type") == "session" && r.Has("cwd") || r.Has("parentId") && r.Has("message"))
}

// folderStem is the name of the folder for a project's transcripts, without the dashes that end it.
func folderStem(dir string) string {
	return "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(dir, "/"))
}

// setting is a text from the project's settings, or else from the user's.
func setting(env agent.Env, dir, name string) (value string) {
	for _, settings := range []string{filepath.Join(dir, ".pi"), home(env)} {
		text, _ := os.ReadFile(filepath.Join(settings, "settings.json")) // either may be missing
		value = cmp.Or(value, gjson.GetBytes(text, name).Str)
	}
	return value
}

// chosenFolder is where the user has told pi to keep transcripts, if anywhere.
func chosenFolder(env agent.Env, dir string) string {
	folder := cmp.Or(env.Var("PI_CODING_AGENT_SESSION_DIR"), setting(env, dir, "sessionDir"))
	if folder == "" {
		return ""
	}
	if folder = env.Expand(folder); filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(dir, folder)
}

// Find implements [agent.Adapter].
func (a Adapter) Find(env agent.Env, dir string) ([]string, error) {
	dir = project.RealPath(dir)
	stem := folderStem(dir)
	folders, err := agent.List(filepath.Join(home(env), "sessions"), "--*")
	chosen := chosenFolder(env, dir)
	var paths []string
	for _, folder := range append(folders, chosen) {
		if folder == chosen || strings.HasPrefix(filepath.Base(folder), stem) {
			files, listErr := agent.List(folder, "*.jsonl")
			paths, err = append(paths, files...), errors.Join(err, listErr)
		}
	}
	return agent.Select(paths, a.Open, func(path string, h agent.Header) bool {
		return agent.Within(dir, h.Dir) || h.Dir == "" && filepath.Base(filepath.Dir(path)) == stem+"--"
	}), err
}

// idInName is the id in a file name of the form TIME_ID.jsonl.
func idInName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	if _, id, ok := strings.Cut(name, "_"); ok {
		return id
	}
	return name
}

// Open implements [agent.Adapter].
func (Adapter) Open(path string) (*agent.Transcript, error) {
	t, err := agent.OpenFile(path)
	if err != nil {
		return nil, err
	}
	for r := range t.Head() {
		if r.Str("type") == "session" {
			t.NativeID, t.Dir, t.Started = r.Str("id"), r.Str("cwd"), r.Time("timestamp")
			if source := r.Str("parentSession"); source != "" {
				t.ForkedFrom = idInName(source)
			}
		}
		break
	}
	t.NativeID = cmp.Or(t.NativeID, idInName(path))
	t.Translate = translator{t.Header}.translate
	return t, nil
}
