package journal_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/journal"
)

// nodes writes a line for each word: "b<a" is the node b under a, "b<" a root,
// "b" a node that follows the leaf, and ">a" a leaf record.
func nodes(words string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(words) {
		id, parent, hasParent := strings.Cut(word, "<")
		switch {
		case word[0] == '>':
			b.WriteString(`{"type":"leaf","leaf_id":"` + word[1:] + "\"}\n")
		case hasParent:
			b.WriteString(`{"id":"` + id + `","parent_id":"` + parent + `","type":"custom"}` + "\n")
		default:
			b.WriteString(`{"id":"` + id + `","type":"custom"}` + "\n")
		}
	}
	return b.String()
}

func ids(entries []journal.Entry) string {
	var all []string
	for _, e := range entries {
		all = append(all, e.ID)
	}
	return strings.Join(all, " ")
}

func imported(t *testing.T, lines string) *journal.Memory {
	t.Helper()
	m := journal.NewMemory()
	equal(t, journal.Import(t.Context(), m, strings.NewReader(lines)), nil)
	return m
}

func current(t *testing.T, s journal.Storage) []journal.Entry {
	t.Helper()
	path, err := s.GetBranch(t.Context(), "")
	equal(t, err, nil)
	return path
}

func exported(t *testing.T, s journal.Storage) string {
	t.Helper()
	var b strings.Builder
	equal(t, journal.Export(t.Context(), s, &b), nil)
	return b.String()
}

func TestPathAndImportFindTheSameBranch(t *testing.T) {
	for words, want := range map[string]string{
		"":                  "",
		"a< b<a c<a":        "a c",
		"a< b<a c<":         "c",
		"a b c >a d":        "a d",
		"a b >a":            "a",
		"a b >":             "",
		"a< b<a c<gone d<c": "c d",
		"c<b b<a a<":        "a",
		"c<b a< b<a":        "a b",
		"b<a a< c":          "a c",
	} {
		path, err := journal.Path(parse(t, nodes(words)), "")
		equal(t, err, nil)
		equal(t, ids(path), want)
		m := imported(t, nodes(words))
		equal(t, ids(current(t, m)), want)
		equal(t, ids(current(t, imported(t, exported(t, m)))), want)
	}
}

func TestPathToAnID(t *testing.T) {
	entries := parse(t, sample+`{"id":"u","type":"usage","usage":{}}`)
	path, err := journal.Path(entries, "4")
	equal(t, err, nil)
	equal(t, ids(path), "1 2 3 4")
	for _, id := range []string{"nowhere", "u"} {
		_, err = journal.Path(entries, id)
		equal(t, errors.Is(err, journal.ErrNotFound), true)
	}
	_, err = journal.Path(parse(t, nodes("a >nowhere")), "")
	equal(t, errors.Is(err, journal.ErrNotFound), true)
}

func TestACycleIsAnError(t *testing.T) {
	for _, words := range []string{"a<a", "a<b b<a", "r< a<c b<a c<b d<c"} {
		_, err := journal.Path(parse(t, nodes(words)), "")
		for _, err := range []error{err, journal.Import(t.Context(), journal.NewMemory(), strings.NewReader(nodes(words)))} {
			if !errors.Is(err, journal.ErrInvalid) || !strings.Contains(err.Error(), "cycle") {
				t.Errorf("%s gave %v", words, err)
			}
		}
	}
}

func TestExportGivesBackWhatWasImported(t *testing.T) {
	equal(t, exported(t, imported(t, sample)), sample)
}

func TestExportKeepsAMovedLeaf(t *testing.T) {
	m := imported(t, sample)
	equal(t, m.SetLeaf(t.Context(), "3"), nil)
	first := exported(t, m)
	equal(t, exported(t, m), first)
	equal(t, ids(current(t, imported(t, first))), "1 2 3")
}

func TestListFallsBackToTheCurrentBranch(t *testing.T) {
	entries, err := journal.List(t.Context(), unlisted{imported(t, sample)})
	equal(t, err, nil)
	equal(t, ids(entries), "1 8")
}

func TestImportJoinsWhatIsStored(t *testing.T) {
	m := imported(t, nodes("a b"))
	for _, step := range [][2]string{{"c", "a b c"}, {"d<a", "a d"}, {"e<gone", "e"}} {
		equal(t, journal.Import(t.Context(), m, strings.NewReader(nodes(step[0]))), nil)
		equal(t, ids(current(t, m)), step[1])
	}
	equal(t, string(current(t, m)[0].Extra["missing_parent_id"]), `"gone"`)
}

func TestImportFillsInIDsAndDropsSequences(t *testing.T) {
	path := current(t, imported(t, strings.Repeat(`{"sequence":7,"type":"custom"}`+"\n", 2)))
	if len(path) != 2 || path[0].ID == "" || path[1].ParentID != path[0].ID || path[1].Sequence != 0 {
		t.Fatalf("%+v", path)
	}
}

func TestOneBadLineFailsAnImport(t *testing.T) {
	for _, bad := range []string{"{}\n", `{"id":"c","ty`, nodes("a"), nodes("c<c"), nodes(">nowhere")} {
		m := journal.NewMemory()
		err := journal.Import(t.Context(), m, strings.NewReader(nodes("a b")+"\n"+bad))
		if err == nil || !strings.HasPrefix(err.Error(), "line 4: ") || exported(t, m) != "" {
			t.Errorf("%q gave %v and stored %q", bad, err, exported(t, m))
		}
	}
}
