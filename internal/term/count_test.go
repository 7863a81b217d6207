package term

import "testing"

func TestCompact(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 950: "950", 1000: "1k", 1999: "1.9k", 12_340: "12.3k", 999_999: "999.9k", 1_000_000: "1M", 2_500_000_000: "2.5G"} {
		if got := Compact(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}

func TestCounted(t *testing.T) {
	for n, want := range map[int]string{0: "0 files", 1: "1 file", 1200: "1200 files"} {
		if got := Counted(n, "file"); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}
