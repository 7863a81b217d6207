package repo

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkPublish(b *testing.B) {
	f := newFixture(b)
	for i := 0; b.Loop(); i++ {
		f.record(branch, fmt.Sprint(i))
	}
}

func BenchmarkPutBlob(b *testing.B) {
	batch := newFixture(b).NewBatch()
	defer batch.Discard()
	text := []byte(version(0))
	b.SetBytes(int64(len(text)))
	for i := 0; b.Loop(); i++ {
		must(batch.Blob(fmt.Append(text, i)))
	}
}

func BenchmarkRead(b *testing.B) {
	f := newFixture(b)
	batch, commits := f.NewBatch(), []ID{{}}
	for i := range 40000 {
		commits = append(commits, stage(batch, commits[i], fmt.Sprint(i)))
	}
	commits = commits[1:]
	check(b, batch.Publish(b.Context()))
	b.Run("commit", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			must(f.Commit(commits[i%len(commits)]))
		}
	})
	b.Run("open and one commit", func(b *testing.B) {
		for b.Loop() {
			r := must(Open(f.dir))
			must(r.Commit(commits[0]))
			check(b, r.Close())
		}
	})
}

func BenchmarkPackedRef(b *testing.B) {
	f := newFixture(b)
	var text strings.Builder
	for i := range 10000 {
		fmt.Fprintf(&text, "%s %s%05d\n", ID{1}, branch, i)
	}
	f.write(packedRefsFile, text.String())
	b.Run("again", func(b *testing.B) {
		for b.Loop() {
			must(f.Ref(branch + "05000"))
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			check(b, f.Close())
			must(f.Ref(branch + "05000"))
		}
	})
}
