// Package geminicli adapts Gemini CLI.
package geminicli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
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
func (Adapter) Name() string { return "gemini-cli" }

// Profiles implements [agent.Adapter].
func (Adapter) Profiles() agent.Profiles {
	return agent.Profiles{Variable: "GEMINI_CLI_HOME", Transcripts: ".gemini/tmp/*/chats/*"}
}

// home lies in GEMINI_CLI_HOME, which stands for the user's home folder.
func home(env agent.Env) string { return filepath.Join(Adapter{}.Profiles().Dir(env), ".gemini") }

// Installed implements [agent.Adapter].
func (Adapter) Installed(env agent.Env) bool { return env.Has("gemini", home(env)) }

// Detect implements [agent.Adapter].
func (Adapter) Detect(r agent.Object) bool {
	return r.Has("sessionId") && !r.Has("type") || r.Has("$set") || r.Str("type") == "gemini"
}

// ownerFile, in a project's folder under tmp, holds the project's path.
const ownerFile = ".project_root"

func ownerOf(folder string) string {
	dir, _ := os.ReadFile(filepath.Join(folder, ownerFile)) // early versions wrote none
	return strings.TrimSpace(string(dir))
}

// registered maps the names of the folders under tmp to their projects.
func registered(env agent.Env) map[string]string {
	text, _ := os.ReadFile(filepath.Join(home(env), "projects.json")) // the owner files say the same
	owners := map[string]string{}
	gjson.GetBytes(text, "projects").ForEach(func(dir, slug gjson.Result) bool {
		owners[slug.Str] = dir.Str
		return true
	})
	return owners
}

func projectHash(dir string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(dir))) }

// Find implements [agent.Adapter].
func (a Adapter) Find(env agent.Env, dir string) ([]string, error) {
	dir = project.RealPath(dir)
	owners := registered(env)
	owners[projectHash(dir)] = dir // as early versions named the folder
	folders, err := agent.List(filepath.Join(home(env), "tmp"), "*")
	var paths []string
	for _, folder := range folders {
		if agent.Within(dir, cmp.Or(ownerOf(folder), owners[filepath.Base(folder)])) {
			lines, linesErr := agent.List(filepath.Join(folder, "chats"), "*.jsonl")
			single, _ := agent.List(filepath.Join(folder, "chats"), "*.json") // the same folder, so the same error
			paths, err = append(append(paths, single...), lines...), errors.Join(err, linesErr)
		}
	}
	return agent.Select(paths, a.Open, func(string, agent.Header) bool { return true }), err
}

// splitterOf tells the single JSON document of early versions from JSONL.
func splitterOf(start io.Reader) agent.Splitter {
	for range agent.Head(start, agent.SingleJSON) {
		return agent.SingleJSON
	}
	return agent.Lines
}

// Open implements [agent.Adapter].
func (Adapter) Open(path string) (*agent.Transcript, error) {
	t, err := agent.OpenFile(path)
	if err != nil {
		return nil, err
	}
	t.Split, t.Translate = splitterOf(t.Section(0, t.Size)), translate
	chats := filepath.Dir(project.RealPath(path))
	for r := range t.Head() {
		t.NativeID, t.Started = r.Str("sessionId"), r.Time("startTime")
		if r.Str("kind") == "subagent" && filepath.Base(chats) != "chats" {
			t.Parent, chats = filepath.Base(chats), filepath.Dir(chats)
		}
		if t.NativeID != "" {
			break
		}
	}
	t.NativeID = cmp.Or(t.NativeID, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	t.Dir = ownerOf(filepath.Dir(chats))
	if filepath.IsLocal(t.NativeID) && t.NativeID != "." {
		t.SubagentsDir = filepath.Join(chats, t.NativeID)
	}
	return t, nil
}
