package acp

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// raw is valid JSON text, or empty for a value that is absent. Changing one path
// leaves every other byte alone, so unknown fields and large numbers pass intact.
type raw string

func (r raw) get(path string) gjson.Result { return gjson.Get(string(r), path) }
func (r raw) at(path string) raw           { return raw(r.get(path).Raw) }

// text is the string at path, or empty if there is anything else.
func (r raw) text(path string) string { return r.get(path).Str }

// has reports whether path holds something other than null or false, which is how
// the protocol offers a capability.
func (r raw) has(path string) bool { return r.get(path).Type > gjson.False }

// items returns the elements of the array at path.
func (r raw) items(path string) []raw {
	var items []raw
	if list := r.get(path); list.IsArray() {
		for _, item := range list.Array() {
			items = append(items, raw(item.Raw))
		}
	}
	return items
}

// with sets path, making the objects that lead to it. An absent value removes it.
func (r raw) with(path string, value raw) raw {
	var changed string
	var err error
	if value == "" {
		changed, err = sjson.Delete(string(r), path)
	} else {
		changed, err = sjson.SetRaw(string(r), path, string(value))
	}
	if err != nil { // An array stands where the protocol has an object.
		return r
	}
	return raw(changed)
}

func (r raw) withText(path, text string) raw { return r.with(path, encode(text)) }

// withOptional sets path unless text is empty.
func (r raw) withOptional(path, text string) raw {
	if text == "" {
		return r
	}
	return r.withText(path, text)
}

func (r raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func (r *raw) UnmarshalJSON(data []byte) error {
	*r = raw(data)
	return nil
}

// encode is for this package's own types, all of which JSON can hold.
func encode[T any](value T) raw {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return raw(strings.TrimSuffix(text.String(), "\n"))
}

func array(items ...raw) raw {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return raw("[" + strings.Join(texts, ",") + "]")
}
