package markup

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// goTokens splits Go, for which chroma has no XML lexer.
func goTokens(code string, yield func(class, text string) bool) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	s.Init(file, []byte(code), nil, scanner.ScanComments)
	for done := 0; ; {
		pos, kind, text := s.Scan()
		if kind == token.EOF {
			return
		}
		start := file.Offset(pos)
		end := min(start+len(text), len(code))
		class := goClass(kind, text, code[end:])
		if class == plain || start < done {
			continue
		}
		if !yield(plain, code[done:start]) || !yield(class, text) {
			return
		}
		done = end
	}
}

func goClass(kind token.Token, text, after string) string {
	switch {
	case kind.IsKeyword():
		return keyword
	case kind == token.COMMENT:
		return comment
	case kind == token.STRING || kind == token.CHAR:
		return literal
	case kind == token.INT || kind == token.FLOAT || kind == token.IMAG:
		return number
	case kind != token.IDENT:
		return plain
	case isPredeclared(text):
		return builtin
	case strings.HasPrefix(after, "("):
		return function
	}
	return plain
}

func isPredeclared(name string) bool {
	return slices.Contains([]string{
		"nil", "true", "false", "iota", "any", "bool", "byte", "error", "rune", "string", "float32", "float64",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "uintptr",
	}, name)
}
