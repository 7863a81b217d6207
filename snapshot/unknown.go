package snapshot

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// unknownStateFields returns the fields that a later release added to the state in
// a session.json, each after a comma, so that the next snapshot can keep them.
func unknownStateFields(sessionJSON []byte) ([]byte, error) {
	var file struct {
		Session map[string]json.RawMessage `json:"session"`
	}
	if err := json.Unmarshal(sessionJSON, &file); err != nil {
		return nil, err
	}
	for field := range reflect.TypeFor[State]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(file.Session, name)
	}
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(file.Session)) {
		quoted, err := json.Marshal(name)
		if err != nil {
			return nil, err
		}
		out = slices.Concat(out, []byte(","), quoted, []byte(":"), file.Session[name])
	}
	return out, nil
}
