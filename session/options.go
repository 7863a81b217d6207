package session

import "log/slog"

// Option configures a [Store].
type Option func(*config)

type config struct {
	logger   *slog.Logger
	getenv   func(string) string
	progress func(stage string, done, total int64)
	upkeep   func()
}

// WithLogger sets where warnings go, such as a file left out of a snapshot or a
// plug-in's failure. Each message is a whole sentence. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.logger = logger } }

// WithEnv lets SESSGIT_* variables, read through getenv (such as [os.Getenv]),
// override the settings in the store's git config.
func WithEnv(getenv func(string) string) Option { return func(c *config) { c.getenv = getenv } }

// WithProgress reports how far a capture or restore has come. total is 0 while unknown.
func WithProgress(report func(stage string, done, total int64)) Option {
	return func(c *config) { c.progress = report }
}

// WithUpkeep is for programs that exit right after a snapshot. When the store's
// packs are due to be merged, start is called in place of merging them in a
// goroutine that [Store.Close] waits for. It should have another process call
// [repo.Repo.Consolidate].
func WithUpkeep(start func()) Option { return func(c *config) { c.upkeep = start } }
