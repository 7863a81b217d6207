package usergit

import (
	"context"
	"strings"
)

// Remote is one URL of a remote. A relative path starts from the checkout's top.
type Remote struct{ Name, URL string }

// Remotes lists the URLs that the checkout fetches from and pushes to.
func (c Checkout) Remotes(ctx context.Context) ([]Remote, error) {
	out, err := c.git(ctx, "remote", "--verbose")
	if err != nil {
		return nil, err
	}
	var remotes []Remote
	for line := range strings.Lines(string(out)) {
		name, rest, _ := strings.Cut(line, "\t")
		if end := strings.LastIndex(rest, " ("); end > 0 {
			remotes = append(remotes, Remote{name, rest[:end]})
		}
	}
	return remotes, nil
}
