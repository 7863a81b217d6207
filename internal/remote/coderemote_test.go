package remote_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestTheCodesRemoteIsKnownWhateverGitsVariablesSay(t *testing.T) {
	s, a, _ := pair(t)
	other := a.Mkdir("other")
	a.Git(other, "init", "--quiet")
	a.Git(a.work, "init", "--quiet")
	a.Git(a.work, "remote", "add", "origin", s.URL)
	a.must("start")
	plain := slices.Clip(a.Env)
	a.Env = append(plain, "GIT_COMMON_DIR="+filepath.Join(other, ".git"))
	a.exits(3, words("push", s.URL), "--to-code-remote")

	a.Env = append(plain, "GIT_CONFIG_GLOBAL="+filepath.Join(other, "config"))
	a.Git(a.work, "config", "--global", "url."+s.URL+".insteadOf", "short:code")
	a.Git(a.work, "remote", "set-url", "origin", "short:code")
	a.exits(3, words("push", s.URL), "--to-code-remote")
	equal(t, "refs", s.refs(), "")
}

func TestAPushStopsIfTheCodesRemotesCannotBeRead(t *testing.T) {
	s, a, _ := pair(t)
	a.Git(a.work, "init", "--quiet")
	a.must("start")
	testutil.WriteFiles(t, a.work, map[string]string{".git/config": "[remote \"origin\"]\nurl = " + s.URL + "\n[torn"})
	a.exits(1, words("push", s.URL), "git remote", "--to-code-remote")
	equal(t, "refs", s.refs(), "")
}
