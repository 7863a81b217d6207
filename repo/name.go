package repo

import (
	"strings"
	"unicode/utf8"

	"github.com/sessgit/sessgit/internal/ascii"
)

const maxNameLength = 4096

// ValidName reports whether git fsck --strict accepts a tree entry with this
// name and mode. Git also checks the content of files that it takes for
// .gitmodules or .gitattributes, which a name cannot tell.
func ValidName(name string, mode Mode) bool {
	if name == "" || name == "." || name == ".." || len(name) > maxNameLength || strings.Contains(name, "/") || strings.Contains(name, "\x00") {
		return false
	}
	if c := name[0]; c != '.' && c < utf8.RuneSelf && !strings.Contains(name, "~") && !strings.Contains(name, `\`) {
		return true
	}
	regular := mode == ModeFile || mode == ModeExecutable
	hfs := hfsName(name)
	if hfs == ".git" || hfs == ".gitmodules" && !regular {
		return false
	}
	if !regular && mode != ModeSymlink && (hfs == ".gitattributes" || ntfsAlias(name, ".gitattributes", "gi7d29")) {
		return false
	}
	for rest, more := name, true; more; {
		part, next, found := strings.Cut(rest, `\`)
		if n := ntfsName(part); n == ".git" || n == "git~1" || !regular && ntfsAlias(rest, ".gitmodules", "gi7eba") {
			return false
		}
		rest, more = next, found
	}
	return true
}

// hfsName is name as git expects HFS+ to compare it: in lower case, without
// invisible characters, and ending at the first malformed one.
func hfsName(name string) string {
	var kept []byte
	for name != "" {
		r, n := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && n == 1 || r == 0xfffe || r == 0xffff {
			break
		}
		invisible := r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff
		if !invisible {
			kept = append(kept, name[:n]...)
		}
		name = name[n:]
	}
	return ascii.Lower(string(kept))
}

// ntfsName is name as NTFS compares it: in lower case, without a stream name or
// trailing dots and spaces.
func ntfsName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return ascii.Lower(strings.TrimRight(name, ". "))
}

// ntfsAlias reports whether NTFS may take name for long, or for one of its
// eight-letter short names, which start with its first letters or with hashed.
func ntfsAlias(name, long, hashed string) bool {
	name = ntfsName(name)
	stem, number, _ := strings.Cut(name, "~")
	if len(name) != 8 || number == "" || number[0] == '0' || strings.Trim(number, "0123456789") != "" {
		return name == long
	}
	return stem == long[1:7] && number <= "4" || strings.HasPrefix(hashed, stem)
}
