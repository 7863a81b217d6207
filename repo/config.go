package repo

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/go-git/gcfg"
	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/sessgit/sessgit/internal/disk"
)

const maxConfigSize = 4 << 20

// Config reads one section of the store's own git config. Keys are in lower
// case, and those of a subsection read "sub.key". A key's last value wins.
func (r *Repo) Config(section string) (map[string]string, error) {
	cfg, err := r.readConfig()
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	found := cfg.Section(section)
	for _, option := range found.Options {
		values[strings.ToLower(option.Key)] = option.Value
	}
	for _, sub := range found.Subsections {
		for _, option := range sub.Options {
			values[sub.Name+"."+strings.ToLower(option.Key)] = option.Value
		}
	}
	return values, nil
}

// SetConfig sets a key such as "sessgit.maxFileSize" or "remote.origin.url". An
// empty value unsets it. Comments in the file are not kept.
func (r *Repo) SetConfig(ctx context.Context, key, value string) error {
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	if first <= 0 || last == len(key)-1 {
		return fmt.Errorf("%q is not a config key: write it as section.name", key)
	}
	section, sub, name := key[:first], strings.TrimPrefix(key[first:last], "."), key[last+1:]
	unlock, err := r.lockWhole(ctx, "config")
	if err != nil {
		return err
	}
	defer unlock()
	cfg, err := r.readConfig()
	if err != nil {
		return err
	}
	setOption(cfg, section, sub, name, value)
	var text bytes.Buffer
	if err := config.NewEncoder(&text).Encode(cfg); err != nil {
		return err
	}
	// A file that does not read back would lock everyone out of the store.
	if back, err := decodeConfig(text.Bytes()); err != nil || option(back, section, sub, name) != value {
		return fmt.Errorf("git config cannot hold %q = %q: leave out special characters", key, value)
	}
	return disk.WriteFile(r.path("config"), text.Bytes(), 0o600)
}

func option(cfg *config.Config, section, sub, name string) string {
	if sub == "" {
		return cfg.Section(section).Option(name)
	}
	return cfg.Section(section).Subsection(sub).Option(name)
}

func setOption(cfg *config.Config, section, sub, name, value string) {
	if sub == "" {
		cfg.Section(section).RemoveOption(name)
	} else if len(cfg.Section(section).Subsection(sub).RemoveOption(name).Options) == 0 {
		cfg.RemoveSubsection(section, sub)
	}
	if value != "" {
		cfg.AddOption(section, sub, name, value)
	}
}

func (s *store) readConfig() (*config.Config, error) {
	data, err := readFile(s.path("config"), maxConfigSize)
	if err != nil {
		return nil, err
	}
	cfg, err := decodeConfig(data)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%s is not valid git config (%s): correct it in an editor", s.path("config"), reason)
	}
	return cfg, nil
}

// decodeConfig differs from go-git's decoder in that a key with no value is
// true, as it is to git.
func decodeConfig(data []byte) (*config.Config, error) {
	cfg := config.New()
	text := bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))
	return cfg, gcfg.ReadWithCallback(text, func(section, sub, key, value string, bare bool) error {
		if bare {
			value = "true"
		}
		if key != "" {
			cfg.AddOption(section, sub, key, value)
		}
		return nil
	})
}
