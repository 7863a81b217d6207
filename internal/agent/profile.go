package agent

import (
	"path/filepath"
	"strings"
)

// Profiles says how an agent keeps accounts apart. A profile is a folder with a
// login, settings and transcripts of its own.
type Profiles struct {
	Variable string // names the folder
	Default  string // the folder without that variable, from the home folder
	// Transcripts is a pattern for the path of a transcript from the folder.
	Transcripts string
}

// Dir is the profile that the agent uses in env.
func (p Profiles) Dir(env Env) string { return env.Dir(p.Variable, p.Default) }

// Select returns env as it is for the agent in the profile at dir.
func (p Profiles) Select(env Env, dir string) Env {
	if dir == p.Dir(env) {
		return env
	}
	// To name the default folder is not the same as to name none: Claude Code would
	// look for its login elsewhere.
	if dir == p.Dir(Env{Home: env.Home}) {
		dir = ""
	}
	return Env{Home: env.Home, Getenv: func(name string) string {
		if name == p.Variable {
			return dir
		}
		return env.Var(name)
	}}
}

// Command returns a command that, given in env, runs argv in the profile at dir.
func (p Profiles) Command(env Env, dir string, argv []string) []string {
	switch value := p.Select(env, dir).Var(p.Variable); value {
	case env.Var(p.Variable):
		return argv
	case "":
		return append([]string{"env", "-u", p.Variable}, argv...)
	default:
		return append([]string{"env", p.Variable + "=" + value}, argv...)
	}
}

// Holding returns the profile in which a transcript lies, or "" if it is in no usual place.
func (p Profiles) Holding(transcript string) string {
	dir := transcript
	for range strings.SplitSeq(p.Transcripts, "/") {
		dir = filepath.Dir(dir)
	}
	rel, err := filepath.Rel(dir, transcript)
	if err != nil {
		return ""
	}
	if usual, err := filepath.Match(filepath.FromSlash(p.Transcripts), rel); err != nil || !usual {
		return ""
	}
	return dir
}
