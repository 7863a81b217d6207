package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sessgit/sessgit/journal"
)

// sample has every tree type, and a branch, in the form that Write gives.
const sample = `{"id":"1","parent_id":"","type":"message","message":{"role":"user","text":"Why is <b> & é slow?"}}
{"id":"2","parent_id":"1","type":"model_change","model_name":"big"}
{"id":"3","parent_id":"2","type":"active_tools_change","active_tool_names":["grep","run"]}
{"id":"4","parent_id":"3","type":"message","message":{"role":"assistant","text":"","model":"big","stop_reason":"tool_use","tool_calls":[{"id":"t","name":"grep","arguments":"{\"for\":\"sleep\"}"}]}}
{"id":"5","parent_id":"4","type":"message","message":{"role":"toolResult","tool_call_id":"t","name":"grep","text":"a.go:3","is_error":false}}
{"id":"6","parent_id":"5","type":"compaction","summary":"It sleeps.","first_kept_entry_id":"4","tokens_before":120,"read_files":["a.go"],"modified_files":["b.go"]}
{"id":"7","parent_id":"6","type":"custom","custom_type":"plan","data":{"steps":[]}}
{"id":"8","parent_id":"1","type":"branch_summary","summary":"Not the sleep: 日本","from_id":"1"}
`

func readAll(r io.Reader) (entries []journal.Entry, err error) {
	for e, err := range journal.Read(r) {
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func parse(t testing.TB, lines string) []journal.Entry {
	t.Helper()
	entries, err := readAll(strings.NewReader(lines))
	if err != nil {
		t.Fatalf("%v\nin %.500s", err, lines)
	}
	return entries
}

func format(t testing.TB, entries ...journal.Entry) string {
	t.Helper()
	var b strings.Builder
	if err := journal.Write(&b, entries...); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\ngot  %+v\nwant %+v", got, want)
	}
}

func TestSampleKeepsItsBytes(t *testing.T) {
	equal(t, format(t, parse(t, sample)...), sample)
}

func TestFieldNames(t *testing.T) {
	const line = `{"sequence":3,"id":"a","parent_id":"p","type":"message","at":"2026-01-02T03:04:05.5Z","message":{"role":"assistant","text":"x","model":"m","stop_reason":"end","thinking_text":"hm","turn_duration_ms":1,"thinking_duration_ms":2,"run_duration_ms":3,"usage":{"prompt_tokens":4,"completion_tokens":5,"total_tokens":22,"cache_read":6,"cache_write":7,"reasoning":1,"cost":0.25},"input_id":"i","hidden":true,"parts":[{"type":"image","media_type":"image/png","data":"AA==","uri":"u","text":"alt"}]}}` + "\n"
	e := journal.Entry{
		Sequence: 3, ID: "a", ParentID: "p", Type: journal.TypeMessage, At: time.Date(2026, 1, 2, 3, 4, 5, 5e8, time.UTC),
		Message: &journal.Message{
			Role: journal.Assistant, Text: "x", Model: "m", StopReason: "end", ThinkingText: "hm", InputID: "i", Hidden: true,
			TurnDurationMS: 1, ThinkingDurationMS: 2, RunDurationMS: 3,
			Usage: &journal.Usage{Input: 4, Output: 5, CacheRead: 6, CacheWrite: 7, Reasoning: 1, Cost: 0.25},
			Parts: []journal.Part{{Type: "image", MediaType: "image/png", Data: "AA==", URI: "u", Text: "alt"}},
		},
	}
	equal(t, format(t, e), line)
	equal(t, parse(t, line)[0], e)
}

func TestWhatIsAlwaysWritten(t *testing.T) {
	equal(t, format(t,
		journal.Entry{Type: journal.TypeCustom},
		journal.Entry{Type: journal.TypeMessage, Message: &journal.Message{Role: journal.Assistant}},
		journal.Entry{Type: journal.TypeLeaf},
	), `{"id":"","parent_id":"","type":"custom"}
{"id":"","parent_id":"","type":"message","message":{"role":"assistant","text":"","model":"","stop_reason":""}}
{"id":"","type":"leaf"}
`)
}

func TestUsageAndMetaAgreeWithTheirTags(t *testing.T) {
	e := journal.Entry{
		Type:  journal.TypeMeta,
		Usage: &journal.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Reasoning: 5, Cost: 6},
		Meta: &journal.Meta{
			Title: new("a"), SummaryMessageID: new("b"), ProtocolState: new(""), Cwd: new("d"),
			Harness: new("e"), CacheID: new("f"), Stopped: new(false),
		},
	}
	usage, _ := json.Marshal(e.Usage)
	meta, _ := json.Marshal(e.Meta)
	equal(t, format(t, e), `{"id":"","type":"meta","usage":`+string(usage)+`,"meta":`+string(meta)+"}\n")
}

func TestTheUnknownSurvives(t *testing.T) {
	for _, line := range []string{
		`{"id":"a","parent_id":"","type":"custom","big":12345678901234567890.10,"escaped":"\u00e9\ud83d","none":null}`,
		`{"id":"a","parent_id":"","type":"label","message":{"content":1},"name":"","status":"OK","turn":"left","usage":7}`,
		`{"id":"a","type":"note","summary":null}`,
		`{"id":"a","parent_id":"","type":"custom","error":{"code":1},"message":"hi","turn":1.5}`,
		`{"id":"a","parent_id":"","type":"message","message":{"role":"shell","text":"","is_error":false,"model":{"a":1},"usage":{}}}`,
		`{"id":"a","parent_id":"","type":"message","message":{"role":"user","text":"","tool_calls":[{"id":"c","name":"n","arguments":"{","sig":"x"}],"parts":[{"type":"audio","data":[1],"text":""}],"z":0}}`,
		`{"id":"a","parent_id":"","type":"message","message":{"role":"user","text":"","usage":{"prompt_tokens":1,"completion_tokens":2,"total_tokens":99,"cache_read":0,"cache_write":0,"cost":{"total":1},"tier":"x"}}}`,
		`{"id":"a","type":"usage","usage":{"input":1,"output":0,"cache_read":0,"cache_write":0,"searches":2}}`,
		`{"id":"a","type":"meta","meta":{"title":"","colour":"red"}}`,
		`{"id":"a","parent_id":"","type":"compaction","messages":[]}`,
	} {
		equal(t, format(t, parse(t, line)[0].Clone()), line+"\n")

		// A Go map writes the same fields in order of name: type and role last.
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			t.Fatal(err)
		}
		sorted, _ := json.Marshal(fields)
		equal(t, format(t, parse(t, string(sorted))...), line+"\n")
	}
}

func TestOtherSpellings(t *testing.T) {
	for line, want := range map[string]string{
		` { "message" : { "name" : "n", "duration_ms" : 12.6, "text" : "\u0041", "tool_call_id" : "c", "role" : "toolResult" } , "t\u0079pe" : "message" } `: `{"id":"","type":"message","message":{"role":"toolResult","tool_call_id":"c","name":"n","text":"A","is_error":false,"duration_ms":13}}`,

		`{"type":"compaction","id":null,"parent_id":null,"tokens_before":9e3,"read_files":null,"x":[ 1, 2 ]}`: `{"id":"","parent_id":"","type":"compaction","tokens_before":9000,"x":[1,2]}`,
		`{"type":"turn_end","status":"Completed","error":"\ud83d` + "\xff" + `"}`:                             `{"id":"","type":"turn_end","status":"completed","error":"` + "\ufffd\ufffd" + `"}`,
	} {
		equal(t, format(t, parse(t, line)...), want+"\n")
	}
}

func TestFollowAndInTree(t *testing.T) {
	for line, want := range map[string][2]bool{
		`{"type":"custom"}`:                {true, true},
		`{"type":"custom","parent_id":""}`: {false, true},
		`{"type":"other"}`:                 {true, false},
		`{"type":"other","parent_id":""}`:  {false, true},
		`{"type":"leaf"}`:                  {false, false},
	} {
		e := parse(t, line)[0]
		equal(t, [2]bool{e.Follow, e.InTree()}, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"other case":      strings.NewReplacer(`"type":"message"`, `"type":" Message "`, "toolResult", "TOOLRESULT").Replace(sample),
		"BOM":             "\ufeff" + sample,
		"joined BOMs":     strings.ReplaceAll(sample, "\n", "\n\ufeff"),
		"blank lines":     "\n" + strings.ReplaceAll(sample, "\n", "\n \t\r\n\n") + "  ",
		"no last newline": strings.TrimSuffix(sample, "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			entries, err := readAll(iotest.OneByteReader(strings.NewReader(text)))
			equal(t, err, nil)
			equal(t, format(t, entries...), sample)
		})
	}
}

func TestABadLineIsNamedWithItsField(t *testing.T) {
	message := func(fields string) string { return `{"type":"message","message":{` + fields + `}}` }
	for line, want := range map[string]string{
		`{"type":"custom"`:                          "cut short",
		`{"type":"custom",}`:                        "not JSON at byte",
		`hello`:                                     "not JSON at byte 1",
		`[{"type":"custom"}]`:                       "not a JSON object",
		`{"type":"custom"}{"type":"custom"}`:        "one object on each line",
		`{"id":"a"}`:                                "type is missing",
		`{"type":"custom","type":"leaf"}`:           "type is given twice",
		`{"type":"custom","id":7}`:                  "id must be a string",
		`{"type":"custom","at":"noon"}`:             "at must be a time in RFC 3339",
		`{"type":"compaction","tokens_before":1.5}`: "tokens_before must be a whole number",
		`{"type":"active_tools_change","active_tool_names":["a",1]}`:        "active_tool_names[1] must be a string",
		`{"type":"compaction","messages":[{"text":""}]}`:                    "messages[0].role is missing",
		`{"type":"message","role":"user","text":"hi"}`:                      "message, the object that holds role and text, is missing",
		`{"type":"message","message":"hi"}`:                                 "message must be an object",
		`{"type":"turn_end","status":"done"}`:                               `status is "done": use completed, failed`,
		`{"type":"turn_start","turn":-1}`:                                   "turn is negative",
		`{"type":"run_start"}`:                                              "run_id is missing",
		`{"type":"tool_end","status":"failed"}`:                             "tool_call_id is missing",
		`{"type":"usage"}`:                                                  "usage is missing",
		`{"type":"usage","usage":{"input":-1}}`:                             "usage has a negative amount",
		`{"type":"meta"}`:                                                   "meta is missing",
		`{"type":"meta","meta":{"stopped":"yes"}}`:                          "meta.stopped must be true or false",
		message(`"text":""`):                                                "message.role is missing",
		message(`"role":1,"text":""`):                                       "message.role must be a string",
		message(`"role":"user"`):                                            "message.text is missing",
		message(`"role":"user","text":null`):                                "message.text is missing",
		message(`"role":"user","text":["a"]`):                               "message.text must be a string",
		message(`"role":"toolResult","text":"","name":"n"`):                 "message.tool_call_id is missing",
		message(`"role":"toolResult","text":"","tool_call_id":"c"`):         "message.name is missing",
		message(`"role":"toolResult","is_error":"no"`):                      "message.is_error must be true or false",
		message(`"role":"assistant","text":"","tool_calls":[{"name":"n"}]`): "message.tool_calls[0].id is missing",
		message(`"role":"assistant","tool_calls":[{"arguments":{}}]`):       "message.tool_calls[0].arguments must be a string that holds JSON",
	} {
		entries, err := readAll(strings.NewReader(sample + "\n" + line + "\n" + sample))
		bad, ok := errors.AsType[*journal.LineError](err)
		if !ok || !errors.Is(err, journal.ErrInvalid) || len(entries) != 8 || bad.Offset != int64(len(sample)+1) ||
			!strings.HasPrefix(err.Error(), "line 10: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %d entries and %v, want 8 and %q", line, len(entries), err, want)
		}
	}
}

func TestEveryCutIsWholeOrTorn(t *testing.T) {
	for size := range len(sample) {
		text := sample[:size]
		entries, err := readAll(strings.NewReader(text))
		whole, start := strings.Count(text, "\n"), strings.LastIndex(text, "\n")+1
		var want error
		if sample[size] == '\n' {
			whole++
		} else if start < size {
			want = &journal.TornError{Line: whole + 1, Offset: int64(start), Data: []byte(text[start:])}
		}
		equal(t, err, want)
		equal(t, len(entries), whole)
	}
}

func TestOnlyAnUnparsableTailIsTorn(t *testing.T) {
	for tail, torn := range map[string]bool{"\x00\x00\x00": true, `{"id":7,"type":"cu`: true, `{"id":7}`: false, "{\n": false} {
		_, err := readAll(strings.NewReader(sample + tail))
		if _, got := errors.AsType[*journal.TornError](err); got != torn || err == nil {
			t.Errorf("the tail %q gave %v", tail, err)
		}
	}
}

func TestAFileWithBareCRsIsNotOneTornLine(t *testing.T) {
	_, err := readAll(strings.NewReader(strings.ReplaceAll(sample, "\n", "\r")))
	if !errors.Is(err, journal.ErrInvalid) || !strings.Contains(err.Error(), "LF or CRLF") {
		t.Fatal(err)
	}
}

func TestAFailedReadIsNotATornTail(t *testing.T) {
	_, err := readAll(io.MultiReader(strings.NewReader(sample+`{"id`), iotest.ErrReader(io.ErrUnexpectedEOF)))
	equal[error](t, err, &journal.LineError{Line: 9, Offset: int64(len(sample)), Err: io.ErrUnexpectedEOF})
}

func TestAHugeLineKeepsItsBytes(t *testing.T) {
	text := sample + `{"id":"9","parent_id":"8","type":"branch_summary","summary":"` + strings.Repeat("x", 70<<20) + "\"}\n" + sample
	if format(t, parse(t, text)...) != text {
		t.Fatal("the bytes changed")
	}
}

// endless is a line that never ends.
type endless struct{ read int }

func (r *endless) Read(p []byte) (int, error) {
	r.read += len(p)
	return len(p), nil
}

func TestALinePastTheLimitIsRefusedThere(t *testing.T) {
	var r endless
	_, err := readAll(&r)
	if !errors.Is(err, journal.ErrInvalid) || !strings.Contains(err.Error(), "256 MiB") || r.read > journal.MaxLine+1<<20 {
		t.Fatalf("%v after %d bytes", err, r.read)
	}
}

func TestWhatCannotBeReadBackIsNotWritten(t *testing.T) {
	deep := strings.Repeat("[", 10000) + strings.Repeat("]", 10000)
	for field, e := range map[string]journal.Entry{
		`"data"`: {Type: journal.TypeCustom, Data: []byte("1\n2")},
		`"deep"`: {Type: journal.TypeCustom, Extra: map[string]json.RawMessage{"deep": []byte(deep)}},
		`"none"`: journal.NewMessage(journal.Message{Role: journal.User, Extra: map[string]json.RawMessage{"none": nil}}),
		`"at"`:   {Type: journal.TypeCustom, At: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
		`cost`:   {Type: journal.TypeUsage, Usage: &journal.Usage{Cost: math.NaN()}},
	} {
		var out bytes.Buffer
		err := journal.Write(&out, journal.Entry{Type: journal.TypeCustom}, e)
		if !errors.Is(err, journal.ErrInvalid) || !strings.HasPrefix(err.Error(), "entry 2: ") || !strings.Contains(err.Error(), field) || out.Len() > 0 {
			t.Errorf("%s: %v, having written %q", field, err, &out)
		}
		if line, err := e.AppendJSON([]byte("before")); err == nil || string(line) != "before" {
			t.Errorf("%s: AppendJSON gave %.80q, %v", field, line, err)
		}
	}
}

func TestExtraNeverRepeatsAFieldOrBreaksTheLine(t *testing.T) {
	e := journal.Entry{ID: "a", Type: journal.TypeLeaf, Extra: map[string]json.RawMessage{"id": []byte(`"b"`), "x\n": []byte("{\n}\n")}}
	equal(t, format(t, e), `{"id":"a","type":"leaf","x\n":{}}`+"\n")
}

func TestEncodingJSON(t *testing.T) {
	type document struct {
		Entries  []journal.Entry
		Messages []journal.Message
	}
	entries := parse(t, sample)
	want := document{entries, journal.BuildContext(entries).Messages}
	data, err := json.MarshalIndent(want, "", " ")
	equal(t, err, nil)
	var got document
	equal(t, json.Unmarshal(data, &got), nil)
	equal(t, format(t, got.Entries...), sample)
	equal(t, got.Messages, want.Messages)
	if err := json.Unmarshal([]byte(`{"Messages":[{"role":"user"}]}`), &got); !errors.Is(err, journal.ErrInvalid) {
		t.Fatal(err)
	}
}
