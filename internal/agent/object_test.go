package agent

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func randomValue(random *rand.Rand, depth int) any {
	texts := []string{"", `\`, `"`, `\"`, `a\\`, "{", "}", "[,]", ":", "é\n"}
	switch kind := random.IntN(5); {
	case depth > 0 && kind < 2:
		return randomObject(random, depth-1)
	case depth > 0 && kind == 2:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}
	case kind == 3:
		return []any{nil, true, -1.5, []any{}}[random.IntN(4)]
	}
	return texts[random.IntN(len(texts))] + texts[random.IntN(len(texts))]
}

func randomObject(random *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range random.IntN(5) {
		object[string(rune('a'+random.IntN(26)))] = randomValue(random, depth)
	}
	return object
}

func TestObjectsSplitAsTheStandardLibraryDoes(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		list := []any{randomObject(random, 3), `"{`, 1, randomObject(random, 3)}
		text, _ := json.Marshal(list)
		if seed%2 == 0 {
			text, _ = json.MarshalIndent(list, " ", "\t")
		}
		var elements []json.RawMessage
		if err := json.Unmarshal(text, &elements); err != nil {
			t.Fatal(err)
		}
		objects := slices.Collect(Objects(gjson.ParseBytes(text)))
		if len(objects) != 2 {
			t.Fatalf("%d objects in %s", len(objects), text)
		}
		for i, element := range []json.RawMessage{elements[0], elements[3]} {
			var want map[string]json.RawMessage
			if err := json.Unmarshal(element, &want); err != nil {
				t.Fatal(err)
			}
			got := map[string]string{}
			for _, m := range objects[i] {
				got[m.name] = m.raw
			}
			if !maps.EqualFunc(got, want, func(a string, b json.RawMessage) bool { return a == string(b) }) {
				t.Fatalf("%s was split into %q", element, got)
			}
			if start := lastObject(`{"torn` + string(element)); start != len(`{"torn`) {
				t.Fatalf("%s was found at %d", element, start)
			}
		}
	}
}

func TestOtherSpellingsOfCountsAndTimes(t *testing.T) {
	for raw, want := range map[string]int64{"101": 101, "101.0": 101, `"101"`: 101, "1.01e2": 101, "-1": 0, "1e999": 0, "null": 0} {
		if got := (Object{{"n", raw}}).Count("n"); got != want {
			t.Errorf("%s counts %d, want %d", raw, got, want)
		}
	}
	for _, text := range []string{"2026-01-02T03:04:05.5Z", "2026-01-02 03:04:05.500Z", "2026-01-02T04:04:05.5+0100"} {
		if got := (Object{{"at", Quote(text)}}).Time("at").String(); got != "2026-01-02 03:04:05.5 +0000 UTC" {
			t.Errorf("%s reads as %s", text, got)
		}
	}
}
