package workspace

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// gitSettings are the settings of the user's git that decide what it ignores.
type gitSettings struct {
	excludesFile string
	ignoreCase   bool
}

func (s *gitSettings) set(key, value string) {
	switch strings.ToLower(key) {
	case "excludesfile":
		s.excludesFile = value
	case "ignorecase":
		s.ignoreCase = !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
	}
}

// settings reads git's config files. It runs git only for what takes git to
// read: includes with their conditions, and syntax that the parser lacks.
func (c checkout) settings(ctx context.Context) gitSettings {
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	files := []string{"/etc/gitconfig", filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig")}
	if c.gitDir != "" {
		files = append(files, filepath.Join(c.commonDir, "config"), filepath.Join(c.gitDir, "config.worktree"))
	}
	s, complete := gitSettings{excludesFile: filepath.Join(xdg, "ignore")}, true
	for _, file := range files {
		complete = s.parse(readSmall(file, os.O_RDONLY)) && complete
	}
	if !complete {
		out, _ := c.git(ctx, "config", "-z", "--get-regexp", `^core\.(excludesfile|ignorecase)$`).Output()
		for item := range strings.SplitSeq(string(out), "\x00") {
			key, value, hasValue := strings.Cut(strings.TrimPrefix(item, "core."), "\n")
			if !hasValue {
				value = "true"
			}
			s.set(key, value)
		}
	}
	if rest, ok := strings.CutPrefix(s.excludesFile, "~/"); ok {
		s.excludesFile = filepath.Join(home, rest)
	} else if !filepath.IsAbs(s.excludesFile) {
		s.excludesFile = filepath.Join(c.top, s.excludesFile)
	}
	return s
}

// parse applies one config file, and reports whether it understood all of it.
func (s *gitSettings) parse(data []byte) bool {
	lower := bytes.ToLower(data)
	complete := !bytes.Contains(lower, []byte("[include"))
	if bytes.Contains(lower, []byte("excludesfile")) || bytes.Contains(lower, []byte("ignorecase")) {
		parsed := config.New()
		if config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).Decode(parsed) != nil {
			return false
		}
		for _, option := range parsed.Section("core").Options {
			s.set(option.Key, option.Value)
			// The parser cannot tell a bare key, which is true, from an empty value.
			complete = complete && (option.Value != "" || !option.IsKey("ignoreCase"))
		}
	}
	return complete
}

// baseRules returns the checkout that root belongs to, and the rules that the
// root inherits from it and from the user's settings.
func baseRules(ctx context.Context, root string) (checkout, rules) {
	c := findCheckout(root)
	r, ok := c.rulesAt(ctx, root)
	if !ok {
		// The checkout above ignores the whole workspace, so it is no part of it.
		c = checkout{top: root}
		r, _ = c.rulesAt(ctx, root)
	}
	return c, r
}

func (c checkout) rulesAt(ctx context.Context, root string) (r rules, ok bool) {
	s := c.settings(ctx)
	if r.foldCase = s.ignoreCase; r.foldCase {
		r.mix("fold")
	}
	r.add(&r.git, "", readSmall(s.excludesFile, os.O_RDONLY))
	if c.gitDir != "" {
		r.add(&r.git, "", readSmall(filepath.Join(c.commonDir, "info", "exclude"), os.O_RDONLY))
	}
	rel, err := filepath.Rel(c.top, root)
	if err != nil || rel == "." {
		return r, true
	}
	dir := ""
	for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
		r.add(&r.git, dir, readSmall(filepath.Join(c.top, dir, gitignoreName), openFlags))
		if dir = join(dir, name); r.git.judge(r.key(dir), true) == excludes {
			return rules{}, false
		}
	}
	r.prefix = dir + "/"
	r.mix(r.prefix)
	return r, true
}

// readSmall returns the content of a regular file of rules or settings. Like
// git, it takes one that it cannot read as empty.
func readSmall(path string, flags int) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return nil
	}
	f, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(f)
	return data
}
