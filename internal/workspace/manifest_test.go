package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/repo"
)

func compact(t testing.TB, data []byte) string {
	var out bytes.Buffer
	check(t, json.Compact(&out, data))
	return out.String()
}

func TestManifestFormat(t *testing.T) {
	x := newFixture(t, files{"a": "", "b": "", "100%": "", "e/mpty/": "", ".env": "", "git~1": ""})
	for path, m := range map[string]mode{"a": 0o600, "b": 0o600, "git~1": 0o600, "100%": 0o640, "e": 0o700, "e/mpty": 0o700} {
		x.chmod(path, m)
	}
	equal(t, "manifest", compact(t, must(x.store.Blob(x.snap().Files.Manifest))(t)),
		`{"default_modes":{"file":"0600","executable":"0700","folder":"0700"},"empty_folders":["e/mpty"],"escaped":["git~1"],`+
			`"modes":{"100%25":"0640"},"skipped":[{"path":".env","reason":"may hold secrets"}]}`)
}

func TestManifestKeepsUnknownFields(t *testing.T) {
	m := must(decodeManifest([]byte(`{"later":{"n":12345678901234567890},"masked":["%FF"]}`)))(t)
	equalList(t, "masked", m.Masked, "\xff")
	m.Masked = nil
	equal(t, "manifest", compact(t, must(m.encode())(t)),
		`{"default_modes":{"file":"0644","executable":"0755","folder":"0755"},"later":{"n":12345678901234567890}}`)
}

func TestRewriteGivesWhatACaptureWould(t *testing.T) {
	x := newFixture(t, files{"a": "1", "b": "1", "c": "1", "secret": "1", "only/f": "1", "tree/x/f": "1", "tree/empty/": "", "fill/": "", "file": "1", "run": "1"})
	x.chmod("secret", 0o600)
	x.chmod("run", 0o600)
	x.chmod("only", 0o700)
	x.chmod("tree/x", 0o700)
	base := x.snap().Files

	b := x.store.NewBatch()
	defer b.Discard()
	file := func(content string, m repo.Mode) repo.TreeEntry {
		return repo.TreeEntry{Mode: m, ID: must(b.Blob([]byte(content)))(t)}
	}
	two, bad := file("2", repo.ModeFile), strings.Repeat("x", 3000)
	got := must(Rewrite(b, base, []Edit{
		{"secret", two}, {Path: "only/f"}, {Path: "tree"}, {"fill/f", two}, {"file/f", two}, {Path: "file"}, {Path: "absent/f"},
		{Path: "a/below"}, {"run", file("1", repo.ModeExecutable)}, {"git~1/.gitattributes", file(bad, repo.ModeFile)},
	}))(t)
	x.remove("only", "tree", "file")
	x.write(files{"secret": "2", "fill/f": "2", "file/f": "2", "git~1/.gitattributes": bad})
	x.chmod("run", 0o755)
	equal(t, "state", got, x.cold())
	x.publish(b, got)
	x.home.Fsck(x.store.Dir())

	equal(t, "no files recorded", must(Rewrite(b, Files{}, []Edit{{Path: "a"}}))(t), Files{})
	_, err := Rewrite(b, base, []Edit{{"../x", two}})
	equal(t, "unsafe", errors.Is(err, ErrUnsafe), true)
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"default_modes":{"file":"0600"},"modes":{"a%FF":"4755"},"empty_folders":["a/b"],"x":[1]}`))
	f.Add([]byte(`{"skipped":[{"path":"a","reason":"r"}],"MASKED":["../x"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decodeManifest(data)
		if err != nil {
			return
		}
		for _, path := range m.emptyFolders {
			equal(t, "leaves the root", strings.Contains("/"+path+"/", "/../"), false)
		}
		first := must(m.encode())(t)
		equal(t, "second encoding", string(must(must(decodeManifest(first))(t).encode())(t)), string(first))
	})
}
