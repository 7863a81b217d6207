package remote

import "testing"

func TestSpellingsOfOneRepository(t *testing.T) {
	const code = Remote("git@example.invalid:me/app.git")
	for other, same := range map[Remote]bool{
		"https://example.invalid/me/app":                true,
		"https://token@www.Example.invalid/Me/App.git/": true,
		"ssh://git@example.invalid:2222/me/app.git":     true,
		"git://example.invalid/me/app.git":              true,
		"git@example.invalid:me/app-sessions.git":       false,
		"https://other.invalid/me/app.git":              false,
		"/me/app.git":                                   false,
	} {
		if code.location().same(other.location()) != same {
			t.Errorf("%s: the same is not %t", string(other), same)
		}
	}
}

func TestCredentialsAreNotShown(t *testing.T) {
	for r, want := range map[Remote]string{
		"https://me:p@ss@example.invalid/a@b": "https://example.invalid/a@b",
		"https://token@example.invalid/a":     "https://example.invalid/a",
		"ssh://git@example.invalid/a":         "ssh://git@example.invalid/a",
		"git@example.invalid:a":               "git@example.invalid:a",
	} {
		if r.String() != want {
			t.Errorf("%s is shown as %s", string(r), r)
		}
	}
}
