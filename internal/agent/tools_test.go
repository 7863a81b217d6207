package agent

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestThePlainPatternMatchesEveryNameButTheReaders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, 1+random.IntN(4))
		for i := range letters {
			letters[i] = "ab_"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 200 {
		readers := Readers{word(), word(), word(), word()}
		pattern := regexp.MustCompile(readers.OthersPlainly())
		for _, name := range append([]string{word(), word(), word(), "Bash"}, readers...) {
			if pattern.MatchString(name) == slices.Contains(readers, name) {
				t.Fatalf("%s, of %q, is wrong about %q", pattern, readers, name)
			}
		}
	}
}
