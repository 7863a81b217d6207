package agent

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Object is a JSON object split into its members, so that asking for several of
// them passes over a long record once.
type Object []member

type member struct {
	name  string
	value gjson.Result
}

// Fields splits a JSON object. Any other value has no fields.
func Fields(v gjson.Result) Object {
	return appendFields(make(Object, 0, 8), v)
}

func appendFields(o Object, v gjson.Result) Object {
	if v.IsObject() {
		v.ForEach(func(name, value gjson.Result) bool {
			o = append(o, member{name.Str, value})
			return true
		})
	}
	return o
}

// Get is the named member; a missing one does not exist.
func (o Object) Get(name string) gjson.Result {
	for i := range o {
		if o[i].name == name {
			return o[i].value
		}
	}
	return gjson.Result{}
}

// Str is the named member if it is a string, and else empty.
func (o Object) Str(name string) string { return o.Get(name).Str }

// Has reports whether the member is there, even as null.
func (o Object) Has(name string) bool { return o.Get(name).Exists() }

// Count is the named member as a number of tokens, which is never negative.
func (o Object) Count(name string) int64 { return max(o.Get(name).Int(), 0) }

// Time reads an RFC 3339 member. Anything else gives the zero time.
func (o Object) Time(name string) time.Time {
	at, _ := time.Parse(time.RFC3339, o.Str(name))
	return at.UTC()
}

// Replace gives the value at a gjson path a new JSON text and keeps every other
// byte. It does nothing if the path is missing.
func Replace(record, path, raw string) string {
	old := gjson.Get(record, path)
	if !old.Exists() || old.Index == 0 {
		return record
	}
	return record[:old.Index] + raw + record[old.Index+len(old.Raw):]
}

// Quote is s as a JSON string.
func Quote(s string) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // every string can be encoded
	return strings.TrimSuffix(b.String(), "\n")
}

// HasAnyPrefix reports whether text, without its leading space, opens with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	text = strings.TrimSpace(text)
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// JoinText adds a block of text to those before it.
func JoinText(before, block string) string {
	if before == "" || block == "" {
		return before + block
	}
	return before + "\n" + block
}

func isObject(text string) bool {
	return strings.HasPrefix(text, "{") && gjson.Valid(text)
}
