package acp

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sessgit/sessgit/internal/proc"
	"github.com/sessgit/sessgit/session"
)

// Config describes a proxy.
type Config struct {
	Harnesses []Harness // the first is the default
	Principal string    // whose sessions are served; default: the OS user's
	// Ceiling is the highest mode that the editor may have; default [DefaultCeiling].
	Ceiling string
	// Rankings order the modes of agents that the built-in ranking does not know.
	Rankings []Ranking

	Store        string                            // the one store for every folder; default: each project's own
	StoreOptions func(dir string) []session.Option // may be nil

	In  io.Reader // from the editor
	Out io.Writer // to the editor: protocol only
	Log io.Writer // for people; the agents' own stderr goes here too
}

// Harness is an agent that the proxy runs.
type Harness struct {
	// Name is what _meta.harness picks it by; default: what the agent calls itself.
	Name    string
	Command []string
	Ceiling string // the highest mode that this agent may have; default: no bound
}

// ParseHarnesses reads the default agent's command, and others given as NAME=COMMAND
// with a line for the shell. A command that begins with a flag is only arguments,
// as an editor adds for a login, and they go to the first named agent.
func ParseHarnesses(named, command []string) (all []Harness, err error) {
	for _, text := range named {
		name, line, _ := strings.Cut(text, "=")
		name, line = strings.TrimSpace(name), strings.TrimSpace(line)
		if name == "" || line == "" {
			return nil, fmt.Errorf("the harness %q is not NAME=COMMAND, as in 'gemini=gemini --acp'", text)
		}
		all = append(all, Harness{Name: name, Command: proc.Shell(line+` "$@"`, name)})
	}
	switch {
	case len(command) == 0:
	case len(all) > 0 && strings.HasPrefix(command[0], "-"):
		all[0].Command = append(all[0].Command, command...)
	default:
		all = slices.Insert(all, 0, Harness{Command: command})
	}
	return all, nil
}

// SetHarnessCeiling reads NAME=MODE, or a MODE for every harness.
func (c *Config) SetHarnessCeiling(text string) error {
	name, mode, named := strings.Cut(text, "=")
	if !named {
		mode = text
	}
	found := false
	for i, h := range c.Harnesses {
		if !named || h.label() == name {
			c.Harnesses[i].Ceiling, found = mode, true
		}
	}
	if named && !found || mode == "" {
		return fmt.Errorf("the harness ceiling %q is not MODE, or NAME=MODE with the name of a harness", text)
	}
	return nil
}

func (h Harness) label() string { return cmp.Or(h.Name, filepath.Base(h.Command[0])) }

// Check refuses a configuration that cannot mean what the user wanted.
func (c Config) Check() error {
	if len(c.Harnesses) == 0 {
		return fmt.Errorf("put the agent's command after --, as in sessgit acp -- gemini --acp")
	}
	remote := cmp.Or(c.Ceiling, DefaultCeiling)
	for _, r := range c.Rankings {
		if r.rank(remote) < 0 {
			return fmt.Errorf("the ranking %q does not place the ceiling %q: join it to a mode with =, or name one of those modes with --ceiling", r, remote)
		}
	}
	ceilings := []string{remote}
	for i, h := range c.Harnesses {
		if slices.ContainsFunc(c.Harnesses[:i], func(o Harness) bool { return o.label() == h.label() }) {
			return fmt.Errorf("two harnesses are named %q: give each its own name", h.label())
		}
		ceilings = append(ceilings, cmp.Or(h.Ceiling, topMode))
	}
	rankings := append(slices.Clone(c.Rankings), builtInRanking())
	for _, mode := range ceilings {
		if !slices.ContainsFunc(rankings, func(r Ranking) bool { return r.rank(mode) >= 0 }) {
			return fmt.Errorf("the ceiling %q is not a ranked mode: use plan, accept-edits or auto, or rank it with --modes", mode)
		}
	}
	return nil
}

func osUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}
