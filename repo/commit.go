package repo

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Signature says who did something, and when. What git would refuse is mended
// when it is written: angle brackets and control characters are dropped, and a
// time before 1970 becomes 1970. Time is kept to the second.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit is a tree with its history.
type Commit struct {
	Tree              ID
	Parents           []ID
	Author, Committer Signature
	Message           string
}

// Commit reads a commit.
func (r *Repo) Commit(id ID) (Commit, error) {
	data, err := r.read(id, CommitObject)
	if err != nil {
		return Commit{}, err
	}
	c, err := decodeCommit(string(data))
	if err != nil {
		return Commit{}, damaged("commit "+id.String(), err)
	}
	return c, nil
}

func (c Commit) encode() []byte {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	message := strings.ReplaceAll(c.Message, "\x00", "\uFFFD")
	return fmt.Appendf(data, "author %s\ncommitter %s\n\n%s", c.Author.encode(), c.Committer.encode(), message)
}

func decodeCommit(text string) (c Commit, err error) {
	header, message, _ := strings.Cut(text, "\n\n")
	c.Message = message
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			if !c.Tree.IsZero() {
				return Commit{}, errors.New("two trees")
			}
			c.Tree, err = ParseID(value)
		case "parent":
			var parent ID
			parent, err = ParseID(value)
			c.Parents = append(c.Parents, parent)
		case "author":
			c.Author = decodeSignature(value)
		case "committer":
			c.Committer = decodeSignature(value)
		}
		if err != nil {
			return Commit{}, errors.New("malformed id")
		}
	}
	if c.Tree.IsZero() {
		return Commit{}, errors.New("no tree")
	}
	return c, nil
}

func (s Signature) encode() string {
	zone := s.When.Format("-0700")
	if len(zone) != len("-0700") {
		zone = "+0000"
	}
	name := cmp.Or(plainIdentity(s.Name), "unknown")
	return fmt.Sprintf("%s <%s> %d %s", name, plainIdentity(s.Email), max(s.When.Unix(), 0), zone)
}

func plainIdentity(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r < ' ' || r == '<' || r == '>' {
			return -1
		}
		return r
	}, text))
}

// decodeSignature leaves zero what it cannot read, as git does.
func decodeSignature(text string) Signature {
	name, rest, _ := strings.Cut(text, "<")
	email, rest, _ := strings.Cut(rest, ">")
	s := Signature{Name: strings.TrimSpace(name), Email: email}
	stamp, zone, _ := strings.Cut(strings.TrimSpace(rest), " ")
	if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
		s.When = time.Unix(seconds, 0).UTC()
	}
	if hhmm, err := strconv.Atoi(zone); err == nil && hhmm != 0 && hhmm > -2400 && hhmm < 2400 {
		s.When = s.When.In(time.FixedZone("", hhmm/100*3600+hhmm%100*60))
	}
	return s
}
