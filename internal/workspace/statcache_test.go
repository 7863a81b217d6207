package workspace

import (
	"hash/crc32"
	"slices"
	"testing"
)

func sampleEntries() []entry {
	return []entry{
		{name: "a", stamp: stamp{1, -2, 3, 4, typeFile | 0o4644}, id: blobID("a"), unsure: true, escaped: true},
		{name: "b\xff", reason: skipSecret},
		{name: "c", stamp: stamp{mode: typeFolder}, fence: fence{ignored, true}},
	}
}

func TestCacheRoundTrip(t *testing.T) {
	header := cacheHeader{7, Files{blobID("t"), blobID("m")}, "anchor"}
	s := summary{stamp{5, 6, 7, 8, typeFolder}, 1, 2, 3, blobID("tree"), hasGit | listedEarly, skipCache}
	got, records := decodeCache(encodeCache(header, []record{encodeRecord("d/e", s, sampleEntries())}))
	equal(t, "header", got, header)
	equal(t, "summary", records[0].summary(), s)
	equalList(t, "entries", records[0].entries(nil), sampleEntries()...)

	buf := make([]entry, 0, 3)
	equal(t, "allocations", testing.AllocsPerRun(10, func() { records[0].entries(buf) }), 0)
}

func FuzzStatCache(f *testing.F) {
	seed := encodeCache(cacheHeader{generation: 1}, []record{encodeRecord("d", summary{}, sampleEntries())})
	f.Add(seed[:len(seed)-crc32.Size])
	f.Fuzz(func(t *testing.T, data []byte) {
		_, records := decodeCache(seal(slices.Clone(data)))
		for _, r := range records {
			path, _ := r.path()
			entries := r.entries(nil)
			(&folder{summary: r.summary()}).tally(entries)
			again := encodeRecord(path, r.summary(), entries)
			equal(t, "summary", again.summary(), r.summary())
			equalList(t, "entries", again.entries(nil), entries...)
		}
	})
}
