package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/internal/agent/registry"
	"github.com/sessgit/sessgit/internal/term"
	"github.com/sessgit/sessgit/session"
)

// Each script hands the words typed so far to "sessgit completion words", and falls
// back to file names when that prints nothing.
const (
	bashCompletion = `_sessgit() {
	local word
	COMPREPLY=()
	while IFS= read -r word; do
		COMPREPLY+=("$word")
	done < <(sessgit completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _sessgit sessgit
`
	zshCompletion = `#compdef sessgit
_sessgit() {
	local -a found
	found=(${(f)"$(sessgit completion words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _sessgit ]]; then _sessgit "$@"; else compdef _sessgit sessgit; fi
`
	fishCompletion = `complete -c sessgit -a '(sessgit completion words -- (commandline -opc)[2..-1] (commandline -ct | string collect -a) 2>/dev/null)'
`
)

func completionCommand() command {
	script := func(shell, text string) command {
		return command{
			name: shell, summary: "Print the script for " + shell, example: "sessgit completion " + shell,
			run: func(in *invocation) error {
				if in.json {
					return in.printJSON(struct {
						Script string `json:"script"`
					}{text})
				}
				in.printf("%s", text)
				return nil
			},
		}
	}
	return command{
		name:    "completion",
		summary: "Print a shell's completion script",
		details: "It completes commands, flags, agents, session ids and snapshot names.",
		example: "source <(sessgit completion bash)\nsessgit completion fish | source",
		subcommands: []command{
			script("bash", bashCompletion), script("zsh", zshCompletion), script("fish", fishCompletion),
			{name: "words", summary: "Complete the last of the words after --", example: "sessgit completion words -- res", hidden: true, dashes: dashesSplit, run: completeWords},
		},
	}
}

func completeWords(in *invocation) error {
	if len(in.rest) == 0 {
		return nil
	}
	before, last := in.rest[:len(in.rest)-1], in.rest[len(in.rest)-1]
	for _, word := range in.candidates(before, last) {
		// The shell puts a word on the command line as it is, so offer none that needs quoting.
		if strings.HasPrefix(word, last) && term.Quote("x", word) == "x "+word {
			in.printf("%s\n", word)
		}
	}
	return nil
}

func (in *invocation) candidates(before []string, last string) (words []string) {
	line, _ := splitLine(rootCommand(), before) // A line being typed is rarely valid.
	if line.command.dashes == dashesImplied || slices.Contains(before, "--") {
		return nil
	}
	wanted := line.command.usage
	if n := len(before); n > 0 && strings.HasPrefix(before[n-1], "-") {
		if flag := line.flagNamed(strings.TrimLeft(before[n-1], "-")); flag != nil && takesValue(flag) {
			return in.values(map[string]string{"session": "SESSION", "agent": "AGENT"}[flag.Names()[0]])
		}
	}
	if strings.HasPrefix(last, "-") {
		for _, flag := range line.command.allFlags() {
			if name := flag.Names()[0]; len(name) > 1 {
				words = append(words, "--"+name)
			}
		}
		return words
	}
	for _, sub := range line.command.subcommands {
		if !sub.hidden {
			words = append(words, sub.name)
		}
	}
	if len(line.args) > 0 && strings.Contains(wanted, "PATH") {
		return words
	}
	return append(words, in.values(wanted)...)
}

// values lists what can stand for the placeholders in a usage line.
func (in *invocation) values(usage string) (words []string) {
	if strings.Contains(usage, "AGENT") {
		return registry.Names()
	}
	if !strings.Contains(usage, "REV") && !strings.Contains(usage, "SESSION") {
		return nil
	}
	store, err := in.Store()
	if err != nil {
		return nil
	}
	list, _ := store.List(in.ctx, session.ListOptions{Empty: true}) // A shell has no place for an error.
	for _, info := range list {
		words = append(words, info.ID)
	}
	if _, tip, err := in.Resolve(""); err == nil && strings.Contains(usage, "REV") {
		words = append(words, slices.Sorted(maps.Keys(tip.Snapshot.Session.Names))...)
	}
	return words
}
