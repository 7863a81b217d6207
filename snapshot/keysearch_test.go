package snapshot

import (
	"strconv"
	"testing"
)

func numberedKeys(n int) []byte {
	var keys []byte
	for i := range n {
		keys = appendKeys(keys, []key{treeKey(strconv.Itoa(i))})
	}
	return keys
}

func TestKeySearchFindsJustItsKeys(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 3000} {
		s := newKeySearch(numberedKeys(n))
		for i := 2*n + 10; i >= 0; i-- {
			if got := s.has(treeKey(strconv.Itoa(i))); got != (i < n) {
				t.Fatalf("of %d keys, has(%d) = %v", n, i, got)
			}
		}
		if n == 3000 && s.set == nil {
			t.Error("every key was looked up by a scan")
		}
	}
}

func TestAHooksLookupsBuildNoMap(t *testing.T) {
	const n = 60_000
	s := newKeySearch(numberedKeys(n))
	for i := n - 100; i < n+200; i++ {
		s.has(treeKey(strconv.Itoa(i)))
	}
	if s.set != nil {
		t.Error("the cost of a hook follows the session's length")
	}
}
