package journal_test

import (
	"testing"

	"github.com/sessgit/sessgit/internal/storagetest"
	"github.com/sessgit/sessgit/journal"
)

func TestMemory(t *testing.T) {
	storagetest.Run(t, func(*testing.T) journal.Storage { return journal.NewMemory() })
}

// unlisted hides the List method of the storage in it.
type unlisted struct{ journal.Storage }

func TestStorageThatCannotList(t *testing.T) {
	storagetest.Run(t, func(*testing.T) journal.Storage { return unlisted{journal.NewMemory()} })
}
