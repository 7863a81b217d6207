package secrets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// madeUp returns n seeded letters and digits. Keys are built at run time, so that
// no scanner takes this file for a leak.
func madeUp(seed uint64, n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	random := rand.New(rand.NewPCG(seed, 1))
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(out)
}

func token(seed uint64) string { return "ghp_" + madeUp(seed, 36) }

func privateKey() string {
	const dashes = "-----"
	return dashes + "BEGIN RSA PRIVATE KEY" + dashes + "\n" + madeUp(1, 64) + "\n" + madeUp(2, 64) + "\n" + dashes + "END RSA PRIVATE KEY" + dashes
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func scanner(t testing.TB, allowed ...string) *Scanner {
	t.Helper()
	s, err := NewScanner(allowed)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryPatternCompiles(t *testing.T) {
	set := scanner(t).rules
	if len(set.Rules) < 200 || !slices.ContainsFunc(set.Rules, func(r *rule) bool { return r.ID == genericRule && r.assignment }) {
		t.Fatalf("%d rules, or none that is generic", len(set.Rules))
	}
	for _, r := range set.Rules {
		if r.pattern(); len(r.Keywords) == 0 {
			t.Errorf("%s has no keyword, so it would never run", r.ID)
		}
		for _, a := range append(r.Allowlists, set.Allowlist) {
			for _, source := range slices.Concat(a.Paths, a.Regexes, []string{r.Path}) {
				if _, err := regexp.Compile(source); err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestFindsAndMasks(t *testing.T) {
	s := scanner(t)
	anthropic := "sk-ant-api03-" + madeUp(3, 93) + "AA"
	for _, c := range []struct{ rule, text, secret string }{
		{"github-pat", "use " + token(4) + " here", token(4)[4:]},
		{"github-pat", "GITHUB_TOKEN=" + token(4) + "\r\n", token(4)[4:]},
		{"aws-access-token", "first line\nAKIA" + "QZ7XK3MWJ5TR2VNB\n", "QZ7XK3MWJ5TR2VNB"},
		{"anthropic-api-key", "my key (" + anthropic + "), thanks", anthropic[13:]},
		{"stripe-access-token", "\tsk_" + "live_" + madeUp(5, 24) + ".", madeUp(5, 24)},
		{"private-key", "cat id\n" + privateKey() + "\n$ ", madeUp(2, 64)},
		{"curl-auth-header", "curl https://example.invalid \\\n  -H \"Authorization: Bearer " + madeUp(6, 30) + "\" -v", madeUp(6, 30)},
		{genericRule, `db_password = "` + madeUp(7, 24) + `"`, madeUp(7, 24)},
	} {
		for name, doc := range map[string]Document{
			"file":      {Path: "notes.txt", Data: []byte(c.text)},
			"JSON file": {Path: "a.json", Data: []byte(`{"text":` + quote(c.text) + `}`)},
			"prose":     {Data: []byte(c.text)},
			"string":    {Data: []byte(`{"text":` + quote(c.text) + "}\n")},
			"indented":  {Data: []byte("{\n\t\"prompt\": " + quote(c.text) + ",\n\t\"n\": 1\n}\n")},
			"arguments": {Data: []byte(`{"arguments":` + quote(`{"command":`+quote(c.text)+`}`) + "}\r\n")},
			"torn":      {Data: []byte(`{"text":` + quote(c.text))},
		} {
			t.Run(c.rule+" in "+name, func(t *testing.T) {
				found := s.Find(doc)
				if len(found) != 1 || found[0].Rule != c.rule {
					t.Fatalf("found %v in %s", found, doc.Data)
				}
				if plain := s.Find(Document{Data: []byte(c.text)}); found[0].Fingerprint() != plain[0].Fingerprint() {
					t.Errorf("the fingerprint depends on the escapes: %q", found[0].value)
				}
				masked, places := s.Redact(doc)
				if places != 1 || len(masked) != len(doc.Data) || bytes.Contains(masked, []byte(c.secret)) || json.Valid(masked) != json.Valid(doc.Data) {
					t.Errorf("%d places masked: %s", places, masked)
				}
				if again := s.Find(Document{Path: doc.Path, Data: masked}); len(again) > 0 || !IsMasked(masked) {
					t.Errorf("found %v in %s", again, masked)
				}
			})
		}
	}
}

func TestEscapesHideNothing(t *testing.T) {
	s, random := scanner(t), rand.New(rand.NewPCG(1, 2))
	noise := []string{"\n", `\`, `"`, "é", "\x1b[0m ", " ", `\n`, "😀", "\t", "</"}
	for seed := range uint64(300) {
		around := func() string { return noise[random.IntN(len(noise))] + noise[random.IntN(len(noise))] }
		before, after, spelled := around(), around(), ""
		for _, c := range token(seed) {
			if random.IntN(5) == 0 {
				spelled += fmt.Sprintf(`\u%04x`, c)
			} else {
				spelled += string(c)
			}
		}
		literal := strings.TrimSuffix(quote(before), `"`) + spelled + quote(after)[1:]
		layers := 1 + random.IntN(3)
		for range layers - 1 {
			literal = quote(literal)
		}
		masked, places := s.Redact(Document{Data: []byte("[" + literal + "]")})
		text := string(masked[1 : len(masked)-1])
		for range layers {
			if err := json.Unmarshal([]byte(text), &text); err != nil {
				t.Fatalf("%s became %s: %v", literal, masked, err)
			}
		}
		inner, _ := strings.CutPrefix(text, before+marker)
		if places != 1 || strings.TrimLeft(inner, "*") != after {
			t.Fatalf("%s became %q", literal, text)
		}
	}
}

func TestAFieldsNameIsContext(t *testing.T) {
	found := scanner(t).Find(Document{Data: []byte("{}\n" + `{"input":{"api_key": "` + madeUp(8, 32) + `"}}`)})
	if len(found) != 1 || found[0].value != madeUp(8, 32) || found[0].Line != 2 {
		t.Errorf("found %+v", found)
	}
}

func TestOpaqueValuesStay(t *testing.T) {
	opaque := madeUp(9, 40) + "/AKIA" + "QZ7XK3MWJ5TR2VNB+" + madeUp(10, 40)
	line := fmt.Sprintf(`{"text":"KEY","signature":%[1]q,"thinkingSignature":%[1]q,"encrypted_content":%[1]q,"source":{"data":%[1]q},"image_url":%[2]q}`,
		opaque, "data:image/png;base64,"+opaque)
	masked, places := scanner(t).Redact(Document{Data: []byte(strings.Replace(line, "KEY", "AKIA"+"QZ7XK3MWJ5TR2VNB", 1))})
	if want := strings.Replace(line, "KEY", "REDACTED************", 1); string(masked) != want || places != 1 {
		t.Errorf("%d places: %s", places, masked)
	}
	if found := scanner(t).Find(Document{Path: "a.PNG", Data: []byte("\x89PNG " + token(1))}); found != nil {
		t.Errorf("found %v in an image", found)
	}
	if found := scanner(t).Find(Document{Data: []byte(`{"data":"AKIA` + `QZ7XK3MWJ5TR2VNB"}`)}); len(found) != 1 {
		t.Errorf("found %v in a field that is no image", found)
	}
}

func TestCopiesAreMaskedWithoutContext(t *testing.T) {
	s, password := scanner(t), madeUp(11, 24)
	var known []Secret
	for _, f := range s.Find(Document{Data: []byte("password=" + password + "\n" + token(12) + "\n" + privateKey())}) {
		known = append(known, f.Secret)
	}
	for text, want := range map[string]string{
		"log in with " + password + "!":              "log in with REDACTED****************!",
		`{"title":"Use ` + token(12)[:12] + `…"}`:    `{"title":"Use REDACTED****…"}`,
		`{"prompt":"Use ` + token(12)[:10] + `"}`:    `{"prompt":"Use REDACTED**"}`,
		"Prompt:\n    " + madeUp(1, 64)[:9] + "\n":   "Prompt:\n    REDACTED*\n",
		token(12)[:10] + "-and then something else.": token(12)[:10] + "-and then something else.",
	} {
		if masked, _ := NewMasker(known).Mask(Document{Data: []byte(text)}, nil); string(masked) != want {
			t.Errorf("%q became %q", text, masked)
		}
	}
}

func TestAllowedSecretsPass(t *testing.T) {
	doc := Document{Data: []byte("token = " + token(1) + "\n" + token(2))}
	first := scanner(t).Find(doc)[0]
	if !IsFingerprint(first.Fingerprint()) || strings.Contains(first.String(), token(1)[:7]) {
		t.Errorf("%s is shown as %s", first.Fingerprint(), first)
	}
	if found := scanner(t, first.Fingerprint()).Find(doc); len(found) != 1 || found[0].value != token(2) {
		t.Errorf("found %v", found)
	}
}

func transcripts(t testing.TB) map[string][]byte {
	all := map[string][]byte{}
	err := filepath.WalkDir("../agent/registry/testdata", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".jsonl") {
			all[path], err = os.ReadFile(path)
		}
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%d transcripts: %v", len(all), err)
	}
	return all
}

func TestAgentsOwnRecordsRaiseNoAlarm(t *testing.T) {
	s := scanner(t)
	for path, data := range transcripts(t) {
		for _, f := range s.Find(Document{Data: data}) {
			t.Errorf("%s:%d: %s: %s", path, f.Line, f.Rule, data[max(f.start-40, 0):f.end])
		}
	}
}

func BenchmarkFind(b *testing.B) {
	var data []byte
	for _, transcript := range transcripts(b) {
		data = append(data, transcript...)
	}
	s := scanner(b)
	for name, doc := range map[string]Document{"transcript": {Data: data}, "file": {Path: "a.txt", Data: data}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				s.Find(doc)
			}
		})
	}
}
