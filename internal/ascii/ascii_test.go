package ascii

import "testing"

func TestLowerChangesOnlyAToZ(t *testing.T) {
	const text, want = "@AZ[`az{ É\u212a \xffQ", "@az[`az{ É\u212a \xffq"
	if got := Lower(text); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	data := []byte(text)
	if got := Lower(data); string(got) != want || string(data) != text {
		t.Errorf("got %q and left %q, want %q and no change to the input", got, data, want)
	}
}
