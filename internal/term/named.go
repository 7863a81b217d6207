package term

import (
	"fmt"
	"strings"
)

// MaxNamed is how many names [Named] gives before it counts the rest.
const MaxNamed = 5

// Named lists the first few names on one safe line.
func Named(names []string) string {
	text := strings.Join(names[:min(len(names), MaxNamed)], ", ")
	if rest := len(names) - MaxNamed; rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return Line(text, 0)
}
