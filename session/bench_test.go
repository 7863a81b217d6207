package session_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sessgit/sessgit/journal"
	"github.com/sessgit/sessgit/session"
)

// BenchmarkAppend shows that an append costs the same after 10 entries as after 100,000.
func BenchmarkAppend(b *testing.B) {
	for _, length := range []int{10, 100_000} {
		for _, ownID := range []bool{false, true} {
			b.Run(fmt.Sprintf("entries=%d/own-id=%v", length, ownID), func(b *testing.B) {
				store, _, remove := scratch()
				defer remove()
				s, err := store.Create(b.Context(), session.Options{})
				check(err)
				_, err = s.Append(b.Context(), append(slices.Repeat([]journal.Entry{user("earlier")}, length), named("first"))...)
				check(err)
				for b.Loop() {
					e := user("next")
					if ownID {
						e.ID = journal.NewID()
					}
					_, err := s.Append(b.Context(), e)
					check(err)
				}
			})
		}
	}
}

func BenchmarkList10000(b *testing.B) {
	store, _, remove := scratch()
	defer remove()
	for range 10_000 {
		s, err := store.Create(b.Context(), session.Options{})
		check(err)
		_, err = s.Append(b.Context(), user("hello"))
		check(err)
	}
	for b.Loop() {
		if list, err := store.List(b.Context(), session.ListOptions{}); err != nil || len(list) != 10_000 {
			b.Fatal(len(list), err)
		}
	}
}

// BenchmarkAgentContext shows that a context of 100 messages costs the same, whatever was compacted before it.
func BenchmarkAgentContext(b *testing.B) {
	for _, compacted := range []int{100, 100_000} {
		b.Run(fmt.Sprint("compacted=", compacted), func(b *testing.B) {
			store, _, remove := scratch()
			defer remove()
			s, err := store.Create(b.Context(), session.Options{})
			check(err)
			for _, entries := range [][]journal.Entry{chatter(compacted), append([]journal.Entry{compaction("")}, chatter(99)...)} {
				_, err = s.Append(b.Context(), entries...)
				check(err)
				_, err = s.Snapshot(b.Context(), session.SnapshotOptions{})
				check(err)
			}
			_, err = s.AgentContext(b.Context(), "") // The first call reads all.
			check(err)
			for b.Loop() {
				if sent, err := s.AgentContext(b.Context(), ""); err != nil || len(sent.Messages) != 100 {
					b.Fatal(len(sent.Messages), err)
				}
			}
		})
	}
}
