package history

import (
	"fmt"
	"strings"
)

// Shorten keeps the start and the end of a text that is longer than limit bytes,
// and says between them how much is left out.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n(%d bytes left out)\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:]), "")
}
