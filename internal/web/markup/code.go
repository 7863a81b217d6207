// Package markup turns untrusted code and Markdown into HTML that holds no script,
// loads nothing, and keeps any markup in its input as text.
//
// Chroma's own lexers package parses every language at start-up, which each hook
// would pay for. So the folder lexers holds copies of the common ones, under
// chroma's licence, and they are read at first use.
package markup

//go:generate go run refresh.go

import (
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/sessgit/sessgit/internal/term"
)

//go:embed lexers/*.xml
var lexerFiles embed.FS

// Text past maxMarked is shown plain, and so is what a lexer has not reached
// within lexerTime: its patterns backtrack, and the input is anyone's.
const (
	maxMarked = 256 << 10
	lexerTime = 2 * time.Second
)

// The classes of token, as the style sheet names them.
const (
	plain    = ""
	keyword  = "k"
	literal  = "s"
	number   = "n"
	comment  = "c"
	function = "f"
	builtin  = "b"
	inserted = "plus"
	deleted  = "minus"
)

// Renderer makes HTML. It is safe for concurrent use.
type Renderer struct {
	lexers func() *chroma.LexerRegistry
	prose  func() markdown

	mu    sync.Mutex
	found map[string]chroma.Lexer // nil for a name with no lexer
}

// New returns a renderer. It loads nothing yet.
func New() *Renderer {
	r := &Renderer{lexers: sync.OnceValue(loadLexers), found: map[string]chroma.Lexer{}}
	r.prose = sync.OnceValue(r.newMarkdown)
	return r
}

func loadLexers() *chroma.LexerRegistry {
	registry := chroma.NewLexerRegistry()
	names, _ := fs.Glob(lexerFiles, "lexers/*.xml") // The pattern is well formed.
	for _, name := range names {
		registry.Register(chroma.MustNewXMLLexer(lexerFiles, name))
	}
	return registry
}

// Plain is text, escaped, with control and bidi characters spelled out.
func Plain(text string) template.HTML {
	return template.HTML(template.HTMLEscapeString(term.Safe(text)))
}

// Lines highlights lines of code, given without their ends, and returns as many.
// language is a file's name or a language's; an unknown one gives plain text.
func (r *Renderer) Lines(language string, lines []string) []template.HTML {
	if len(lines) == 0 {
		return nil
	}
	code := term.Safe(strings.Join(lines, "\n") + "\n")
	var out strings.Builder
	for class, text := range r.tokens(language, code) {
		// A lexer's output counts only while it spells the input.
		if !strings.HasPrefix(code, text) {
			break
		}
		code = code[len(text):]
		writeToken(&out, class, text)
	}
	writeToken(&out, plain, code)
	marked := make([]template.HTML, 0, len(lines))
	for line := range strings.Lines(out.String()) {
		marked = append(marked, template.HTML(strings.TrimSuffix(line, "\n")))
	}
	return marked
}

// writeToken closes its span at each line's end, so that lines stand alone.
func writeToken(out *strings.Builder, class, text string) {
	for line := range strings.Lines(text) {
		body, ends := strings.CutSuffix(line, "\n")
		if body = template.HTMLEscapeString(body); class != plain && body != "" {
			body = `<span class="` + class + `">` + body + `</span>`
		}
		out.WriteString(body)
		if ends {
			out.WriteByte('\n')
		}
	}
}

// tokens yields classes and texts from the start of code. It may stop early.
func (r *Renderer) tokens(language, code string) iter.Seq2[string, string] {
	return func(yield func(class, text string) bool) {
		name := path.Base(language)
		switch {
		case language == "" || len(code) > maxMarked:
		case strings.EqualFold(name, "go") || strings.EqualFold(name, "golang") || path.Ext(name) == ".go":
			goTokens(code, yield)
		default:
			lexerTokens(r.lexer(cmp.Or(path.Ext(name), name)), code, yield)
		}
	}
}

// lexer remembers its answers, because the registry tries every pattern of every language.
func (r *Renderer) lexer(name string) chroma.Lexer {
	r.mu.Lock()
	defer r.mu.Unlock()
	lexer, known := r.found[name]
	if !known {
		lexer = r.lexers().Get(name)
		r.found[name] = lexer
	}
	return lexer
}

func lexerTokens(lexer chroma.Lexer, code string, yield func(class, text string) bool) {
	if lexer == nil {
		return
	}
	next, err := lexer.Tokenise(nil, code)
	if err != nil {
		return
	}
	deadline := time.Now().Add(lexerTime)
	for token := next(); token != chroma.EOF && time.Now().Before(deadline); token = next() {
		if !yield(classOf(token.Type), token.Value) {
			return
		}
	}
}

func classOf(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordType || t == chroma.KeywordConstant || t == chroma.NameBuiltin || t == chroma.NameAttribute:
		return builtin
	case t.InCategory(chroma.Keyword) || t == chroma.OperatorWord || t == chroma.CommentPreproc:
		return keyword
	case t.InCategory(chroma.Comment) || t == chroma.GenericSubheading:
		return comment
	case t.InSubCategory(chroma.LiteralString):
		return literal
	case t.InSubCategory(chroma.LiteralNumber):
		return number
	case t == chroma.NameFunction || t == chroma.NameClass || t == chroma.NameTag || t == chroma.NameDecorator:
		return function
	case t == chroma.GenericInserted:
		return inserted
	case t == chroma.GenericDeleted:
		return deleted
	}
	return plain
}
