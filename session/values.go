package session

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sessgit/sessgit/snapshot"
)

// Values is a harness's own state, kept with one snapshot. A [json.RawMessage] will
// do as a value. One that fails to marshal, or no longer fits in the 1 MiB that
// they share, is listed in the snapshot's SkippedValues, and restoring that snapshot
// reports "partial".
type Values map[string]json.Marshaler

const maxValuesSize = 1 << 20

// addTo marshals the values now, so that the caller may change them afterwards.
func (v Values) addTo(facts snapshot.Facts) snapshot.Facts {
	room := maxValuesSize
	for _, name := range slices.Sorted(maps.Keys(v)) {
		data, err := marshalValue(v[name])
		if err == nil && len(data) > room {
			err = fmt.Errorf("its %d bytes do not fit in the 1 MiB that a snapshot's values share", len(data))
		}
		if err != nil {
			facts.SkippedValues = append(facts.SkippedValues, snapshot.Omission{Name: name, Reason: err.Error()})
			continue
		}
		if facts.Values == nil {
			facts.Values = map[string]json.RawMessage{}
		}
		facts.Values[name], room = data, room-len(data)
	}
	return facts
}

func marshalValue(value json.Marshaler) (data []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return json.Marshal(value)
}
