// Package codex adapts the Codex CLI.
package codex

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/project"
)

// Adapter implements [agent.Adapter].
type Adapter struct{}

// Name implements [agent.Adapter].
func (Adapter) Name() string { return "codex" }

// Profiles implements [agent.Adapter].
func (Adapter) Profiles() agent.Profiles {
	return agent.Profiles{Variable: "CODEX_HOME", Default: ".codex", Transcripts: "sessions/*/*/*/*"}
}

func home(env agent.Env) string { return Adapter{}.Profiles().Dir(env) }

// Installed implements [agent.Adapter].
func (Adapter) Installed(env agent.Env) bool { return env.Has("codex", home(env)) }

// Detect implements [agent.Adapter].
func (Adapter) Detect(r agent.Object) bool {
	kind := r.Str("type")
	return r.Has("payload") && (kind == "session_meta" || kind == "response_item" || kind == "event_msg")
}

// The endings of a rollout's name. Codex can compress those that have lain unused.
const (
	plain  = ".jsonl"
	packed = plain + agent.Compressed
)

func stem(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), agent.Compressed), plain)
}

func rollouts(home string) ([]string, error) {
	live, err := agent.FilesBelow(filepath.Join(home, "sessions"), plain, packed)
	archived, archivedErr := agent.FilesBelow(filepath.Join(home, "archived_sessions"), plain, packed)
	return append(live, archived...), errors.Join(err, archivedErr)
}

// Find implements [agent.Adapter]. A session that was rewound has several files
// under one native id. Subagents are filed like other sessions, so they are listed too.
func (Adapter) Find(env agent.Env, dir string) ([]string, error) {
	dir = project.RealPath(dir)
	paths, err := rollouts(home(env))
	open := func(path string) (*agent.Transcript, error) {
		t, _, err := openRollout(path, agent.OpenHeader)
		return t, err
	}
	return agent.Select(paths, open, func(_ string, h agent.Header) bool { return agent.Within(dir, h.Dir) }), err
}

// openRollout opens one file without the history that it refers to.
func openRollout(path string, open func(string) (*agent.Transcript, error)) (t *agent.Transcript, meta agent.Object, err error) {
	if t, err = open(path); err != nil {
		return nil, nil, err
	}
	for r := range t.Head() {
		if r.Str("type") == "session_meta" {
			meta = agent.Fields(r.Get("payload"))
			t.Started = cmp.Or(r.Time("timestamp"), meta.Time("timestamp"))
		}
		break
	}
	t.NativeID = cmp.Or(meta.Str("id"), stem(path))
	if isRewind(path, meta) {
		t.NativeID = cmp.Or(meta.Str("session_id"), t.NativeID)
	}
	t.Dir, t.ForkedFrom = meta.Str("cwd"), meta.Str("forked_from_id")
	t.Parent = meta.Get("source").Get("subagent.thread_spawn.parent_thread_id").Str
	return t, meta, nil
}

// isRewind reports whether the file goes on with a session that began in another.
func isRewind(path string, meta agent.Object) bool {
	id := cmp.Or(meta.Str("session_id"), meta.Str("id"))
	return id != "" && strings.Contains(filepath.Base(path), id+"_")
}

// Open implements [agent.Adapter].
func (Adapter) Open(path string) (*agent.Transcript, error) {
	t, meta, err := openRollout(path, agent.OpenFile)
	if err != nil {
		return nil, err
	}
	tr := &translator{t: t, rewind: isRewind(path, meta)}
	tr.missing = prependHistory(t, meta.Get("history_base"))
	t.Translate = tr.translate
	return t, nil
}

// prependHistory follows history_base from file to file, as far as it can.
func prependHistory(t *agent.Transcript, base gjson.Result) error {
	if !base.IsObject() {
		return nil
	}
	const longestChain = 1000
	files, seen := neighbours(t.Path), []string{filepath.Clean(t.Path)}
	for base.IsObject() {
		id := base.Get("thread_id").Str
		path := fileOf(files, id, seen)
		if path == "" || len(seen) > longestChain {
			return fmt.Errorf("no file holds thread %.80q", id)
		}
		older, meta, err := openRollout(path, agent.OpenHeader)
		if err != nil {
			return err
		}
		if err := older.Close(); err != nil {
			return err
		}
		if err := t.Prepend(path, base.Get("end_byte_offset").Int()); err != nil {
			return err
		}
		base, seen = meta.Get("history_base"), append(seen, path)
	}
	return nil
}

// neighbours lists the rollouts beside a file, then those of the Codex home that it lies in.
func neighbours(path string) []string {
	// A folder that cannot be listed shows up as a missing thread.
	files, _ := agent.List(filepath.Dir(path), "*"+plain+"*")
	for dir := filepath.Dir(project.RealPath(path)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name == "sessions" || name == "archived_sessions" {
			all, _ := rollouts(filepath.Dir(dir))
			return append(files, all...)
		}
	}
	return files
}

// fileOf finds a thread's file by its name, or if it was renamed by its header.
func fileOf(files []string, id string, except []string) string {
	if id == "" {
		return ""
	}
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return slices.Contains(except, path) })
	if i := slices.IndexFunc(files, func(path string) bool { return strings.HasSuffix(stem(path), id) }); i >= 0 {
		return files[i]
	}
	for _, path := range files {
		if strings.HasPrefix(filepath.Base(path), "rollout-2") {
			continue
		}
		if t, _, err := openRollout(path, agent.OpenHeader); err == nil && t.Close() == nil && t.NativeID == id {
			return path
		}
	}
	return ""
}
