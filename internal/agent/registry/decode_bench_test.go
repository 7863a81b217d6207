package registry_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/agent"
	"github.com/sessgit/sessgit/internal/agent/registry"
)

// BenchmarkDecode reads each agent's sample, repeated under new ids to 8 MB. The
// sample's own tool results are a few bytes; "output" makes each 4 KB of code.
func BenchmarkDecode(b *testing.B) {
	code := strings.Repeat(`\tif err := run(\"some argument\", value); err != nil {\n`, 73)
	for _, a := range registry.All() {
		for _, size := range []string{"sample", "output"} {
			b.Run(a.Name()+"/"+size, func(b *testing.B) {
				sample := text(mainSample(a))
				if size == "output" {
					sample = strings.NewReplacer(`"output":"`, `"output":"`+code, `"type":"tool_result","content":"`, `"type":"tool_result","content":"`+code,
						`"toolName":"bash","content":[{"type":"text","text":"`, `"toolName":"bash","content":[{"type":"text","text":"`+code).Replace(sample)
				}
				transcript := must(a.Open(write(b, filepath.Join(b.TempDir(), "t.jsonl"), repeated(sample, 8<<20))))
				defer transcript.Close()
				b.SetBytes(transcript.Size)
				b.ReportAllocs()
				for b.Loop() {
					for item, err := range transcript.Decode(&agent.Cursor{}, agent.Options{}) {
						if err != nil || item.Kind == agent.Problem {
							b.Fatal(item, err)
						}
					}
				}
			})
		}
	}
}

func repeated(sample string, size int) string {
	var all strings.Builder
	for n := 0; all.Len() < size; n++ {
		var renames []string
		for _, key := range []string{`"id":"`, `"uuid":"`, `"parentUuid":"`, `"parentId":"`, `"response_id":"`} {
			renames = append(renames, key, key+strconv.Itoa(n)+"-")
		}
		all.WriteString(strings.NewReplacer(renames...).Replace(sample))
	}
	return all.String()
}
