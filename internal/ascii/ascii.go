// Package ascii changes letter case as git does: A to Z only, byte for byte.
package ascii

// Lower returns text with A to Z in lower case. Every other byte stays, so offsets
// hold and text that is not UTF-8 survives, which strings.ToLower does not promise.
func Lower[T string | []byte](text T) T {
	lower := make([]byte, len(text))
	for i := range lower {
		c := text[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return T(lower)
}
