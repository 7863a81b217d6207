package recorder

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/disk"
)

// maxProblems is how many faults in transcripts a workspace remembers.
const maxProblems = 5

// Health is how the hooks have fared in a workspace. It is kept outside the
// store, because an unwritable store is one of the things that it tells of.
type Health struct {
	// Failure is the last hook that failed, until a later one has recorded what it missed.
	Failure *Failure `json:"failure,omitempty"`
	// StepsOff means that a scan took too long to run after every tool call.
	StepsOff bool `json:"steps_off,omitempty"`
	// Problems are the latest faults found in transcripts.
	Problems []Problem `json:"problems,omitempty"`
}

// Failure is a hook that could not record.
type Failure struct {
	At      time.Time `json:"at"`
	Agent   string    `json:"agent"`
	Message string    `json:"message"`
}

func healthFile(env agent.Env, root string) string {
	base := env.Var("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(env.Home, ".local", "state")
	}
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(base, "sessgit", fmt.Sprintf("hooks-%x.json", sum[:12]))
}

// HealthOf reads the notes on the workspace at root.
func HealthOf(env agent.Env, root string) Health {
	var h Health
	if data, err := os.ReadFile(healthFile(env, root)); err != nil || json.Unmarshal(data, &h) != nil {
		return Health{}
	}
	return h
}

// ResetHealth forgets the notes, and so switches steps on again.
func ResetHealth(env agent.Env, root string) error { return disk.Remove(healthFile(env, root)) }

// noteHealth changes the notes. If they cannot be written, the hook's exit status
// still warns the user.
func noteHealth(env agent.Env, root string, change func(*Health)) {
	h := HealthOf(env, root)
	before, _ := json.Marshal(h) // It came from JSON.
	change(&h)
	if after, err := json.Marshal(h); err == nil && string(after) != string(before) {
		_ = disk.WriteIfChanged(healthFile(env, root), after)
	}
}

// noteOutcome keeps a failure, or clears it at an event that leaves nothing behind.
func (j job) noteOutcome(env agent.Env, err error) {
	kind := j.Event.Kind
	if err == nil && kind != agent.TurnEnd && kind != agent.Prompt {
		return
	}
	noteHealth(env, j.Root, func(h *Health) {
		if err != nil {
			h.Failure = &Failure{At: time.Now().UTC(), Agent: j.adapter.Name(), Message: err.Error()}
		} else if h.Failure != nil && h.Failure.Agent == j.adapter.Name() {
			h.Failure = nil
		}
	})
}
