package term

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Counted writes "1 file" or "2 files".
func Counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Compact writes 950, 12.3k or 1.2M. It never rounds up.
func Compact(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}
