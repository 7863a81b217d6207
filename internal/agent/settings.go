package agent

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Settings is the [Editor] for the JSON that agents with command hooks share:
//
//	{"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "…"}]}]}}
type Settings struct {
	Agent  string
	Events []HookEvent
	Unit   time.Duration // of the timeouts
	Named  bool          // the agent wants a name on each hook
}

const (
	keepFile  = "file"  // it held an empty object
	keepBlank = "blank" // it held white space at most
	keepHooks = "hooks"
	keepList  = "list" // of this hook's event

	// The shell's $0, by which the hooks are known again.
	commandMark = " sessgit-hook "
)

// command runs the hook under sh, whatever shell the agent uses. Agents hand
// standard output to the model and take status 2 as a veto, so neither gets out.
func (s Settings) command(run Command, keep Keep) string {
	args := strings.Join(append([]string{s.Agent}, run.Flags(shellQuote)...), " ")
	script := `[ -x "$1" ] || set -- sessgit; "$1" hook ` + args + ` >/dev/null || { echo "` + Warning + `" >&2; exit 1; }`
	command := "sh -c " + shellQuote(script) + commandMark + shellQuote(run.Program)
	if len(keep) > 0 {
		command += " # " + keep.Comment()
	}
	return command
}

// shellQuote also parts a dollar sign from a name after it, because some agents
// expand variables in their settings before any shell sees the quotes.
func shellQuote(word string) string {
	word = strings.ReplaceAll(word, "'", `'\''`)
	word = strings.NewReplacer("$1", "$1", "$", "$''").Replace(word)
	return "'" + word + "'"
}

func (s Settings) group(event HookEvent, command string) string {
	name := ""
	if s.Named {
		name = `"name": "sessgit", `
	}
	matcher := ""
	if event.Matcher != "" {
		matcher = `"matcher": ` + Quote(event.Matcher) + ", "
	}
	return `{` + matcher + `"hooks": [{` + name + `"type": "command", "command": ` + Quote(command) + `, "timeout": ` + strconv.Itoa(int(event.limit()/s.Unit)) + `}]}`
}

// ours finds the first of sessgit's hooks for an event: the path of its handler.
func (s Settings) ours(doc *document, event string) (path []string, command string) {
	for g := range doc.length("hooks", event) {
		handlers := []string{"hooks", event, strconv.Itoa(g), "hooks"}
		for h := range doc.length(handlers...) {
			path := slices.Concat(handlers, []string{strconv.Itoa(h)})
			command := doc.str(slices.Concat(path, []string{"command"})...)
			if strings.Contains(command, commandMark) && strings.Contains(command, " hook "+s.Agent+" ") {
				return path, command
			}
		}
	}
	return nil, ""
}

// Has implements [Editor].
func (s Settings) Has(text []byte) (bool, error) {
	if isBlank(text) {
		return false, nil
	}
	doc := parseDocument(string(text))
	missing := slices.ContainsFunc(s.Events, func(event HookEvent) bool {
		path, _ := s.ours(doc, event.Name)
		return path == nil && !event.Optional
	})
	return !missing, doc.err
}

// Reach implements [Editor].
func (s Settings) Reach(text []byte) Reach {
	if !strings.Contains(string(text), commandMark) {
		return Nowhere
	}
	doc, reach := parseDocument(string(text)), Nowhere
	for _, event := range doc.names("hooks") {
		switch path, command := s.ours(doc, event); {
		case strings.Contains(command, " hook "+s.Agent+" "+IfEnabledFlag):
			reach = WhereEnabled
		case path != nil:
			return Everywhere
		}
	}
	return reach
}

// Add implements [Editor].
func (s Settings) Add(text []byte, run Command, keep Keep) ([]byte, error) {
	var doc *document
	if isBlank(text) {
		newline := newlineOf(string(text))
		doc = parseDocument(string(text) + "{" + newline + "}" + newline)
		if text != nil {
			keep = append(keep, keepBlank)
		}
	} else if doc = parseDocument(string(text)); doc.length() == 0 {
		keep = append(keep, keepFile)
	}
	if !doc.ensure('{', "hooks") && doc.length("hooks") == 0 {
		keep = append(keep, keepHooks)
	}
	for _, event := range s.Events {
		if path, old := s.ours(doc, event.Name); path != nil {
			doc.replace(Quote(s.command(run, ParseKeep(old))), append(path, "command")...)
			setMatcher(doc, event.Matcher, path[:3:3])
			continue
		}
		keep := slices.Clip(keep)
		if !doc.ensure('[', "hooks", event.Name) && doc.length("hooks", event.Name) == 0 {
			keep = append(keep, keepList)
		}
		doc.add(s.group(event, s.command(run, keep)), "hooks", event.Name)
	}
	return []byte(doc.text), doc.err
}

// setMatcher leaves alone a group to which the user has added hooks of their own.
func setMatcher(doc *document, matcher string, group []string) {
	switch {
	case matcher == "" || doc.length(append(group, "hooks")...) > 1:
	case slices.Contains(doc.names(group...), "matcher"):
		doc.replace(Quote(matcher), append(group, "matcher")...)
	default:
		doc.add(`"matcher": `+Quote(matcher), group...)
	}
}

// Remove implements [Editor]. It looks under every event, for hooks that another
// version of sessgit installed.
func (s Settings) Remove(text []byte, keep Keep) ([]byte, Keep, error) {
	if !strings.Contains(string(text), commandMark) {
		return text, nil, nil
	}
	doc := parseDocument(string(text))
	for _, event := range slices.Backward(doc.names("hooks")) {
		for path, command := s.ours(doc, event); path != nil; path, command = s.ours(doc, event) {
			own := ParseKeep(command)
			keep = append(keep, own...)
			doc.remove(path...)
			if doc.length(path[:4]...) == 0 {
				doc.remove(path[:3]...)
			}
			if doc.bare("hooks", event) && !slices.Contains(own, keepList) {
				doc.remove("hooks", event)
			}
		}
	}
	if doc.err != nil || doc.text == string(text) {
		return text, nil, doc.err
	}
	if doc.bare("hooks") && !slices.Contains(keep, keepHooks) {
		doc.remove("hooks")
	}
	switch {
	case doc.bare() && slices.Contains(keep, keepBlank):
		return append([]byte{}, doc.text[:doc.root.StartOffset]...), keep, doc.err
	case !doc.bare() || slices.Contains(keep, keepFile):
		return []byte(doc.text), keep, doc.err
	}
	return nil, keep, doc.err
}

func isBlank(text []byte) bool {
	return strings.TrimSpace(strings.TrimPrefix(string(text), byteOrderMark)) == ""
}
