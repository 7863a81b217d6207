package workspace

import (
	"path"
	"slices"
	"strings"
)

// Skipped is a path that was left out or left alone, and why.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func sortSkipped(list []Skipped) {
	slices.SortFunc(list, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
}

// Why a capture leaves a path out.
const (
	ReasonDependencies = "dependencies"
	ReasonCache        = "cache folder"
	ReasonSecret       = "may hold secrets"
	ReasonTooDeep      = "nested too deeply"
	ReasonTooLarge     = "too large"
	ReasonSpecial      = "special file"
	ReasonUnreadable   = "unreadable"
	ReasonChanging     = "changed while being read"
	ReasonWorktree     = "nested worktree"
	ReasonWorkspace    = "nested workspace"
)

// Why a restore leaves a path alone, besides the reasons of a capture.
const (
	ReasonIgnored         = "ignored"
	ReasonIgnoredInTarget = "ignored in the snapshot"
	ReasonHoldsUnsaved    = "holds files that are not recorded"
	ReasonMasked          = "redacted in the snapshot"
	ReasonPurged          = "purged"
	ReasonChanged         = "changed during the restore"
	ReasonNameClash       = "same name as another path on this file system"
	ReasonExcluded        = "holds sessgit's own data"
)

// reason is the stat cache's form of a reason to leave a path out.
type reason uint8

const (
	included reason = iota
	skipDependencies
	skipCache
	skipSecret
	skipTooDeep // the last reason that follows from the path alone
	skipTooLarge
	skipSpecial
	skipUnreadable
	skipChanging
	skipWorktree
	skipWorkspace
	vanished // listed, but gone when looked at; never reported
	ignored  // never reported by a capture
)

// byPath reports whether r holds whatever the file's stat is.
func (r reason) byPath() bool { return r > included && r <= skipTooDeep }

// passing reports whether r may stop holding though nothing in the folder changes.
func (r reason) passing() bool { return r == skipUnreadable || r == skipChanging || r == vanished }

// reported reports whether r belongs in the manifest.
func (r reason) reported() bool { return r > included && r < vanished }

func (r reason) String() string {
	return [...]string{
		skipDependencies: ReasonDependencies,
		skipCache:        ReasonCache,
		skipSecret:       ReasonSecret,
		skipTooDeep:      ReasonTooDeep,
		skipTooLarge:     ReasonTooLarge,
		skipSpecial:      ReasonSpecial,
		skipUnreadable:   ReasonUnreadable,
		skipChanging:     ReasonChanging,
		skipWorktree:     ReasonWorktree,
		skipWorkspace:    ReasonWorkspace,
		vanished:         ReasonChanging,
		ignored:          ReasonIgnored,
	}[r]
}

// omittedByDefault gives the reason, if any, to leave a name out unless the user
// tracks it or asks for it.
func omittedByDefault(name string, isDir bool) reason {
	switch {
	case isDir && name == "node_modules":
		return skipDependencies
	case !isDir && isKeyFile(strings.ToLower(name)):
		return skipSecret
	}
	return included
}

func isKeyFile(name string) bool {
	switch name {
	case ".env", ".netrc", ".pgpass", ".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519":
		return true
	}
	switch path.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx":
		return true
	case ".example", ".sample", ".template", ".dist":
		return false
	}
	return strings.HasPrefix(name, ".env.")
}
