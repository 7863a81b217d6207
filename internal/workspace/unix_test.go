//go:build unix

package workspace

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

// dropRoot makes file permissions bind this process until the test ends.
func dropRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	check(t, syscall.Setreuid(nobody, 0))
	check(t, syscall.Seteuid(nobody))
	t.Cleanup(func() { check(t, errors.Join(syscall.Seteuid(0), syscall.Setreuid(0, 0))) })
}

func TestUnreadableAndSpecialFilesAreNamedAndSurvive(t *testing.T) {
	dropRoot(t)
	x := newFixture(t, files{"f": "two", "locked": "p", "closed/f": "c"})
	x.chmod("locked", 0)
	x.chmod("closed", 0)
	check(t, syscall.Mkfifo(x.abs("pipe"), 0o644))
	check(t, syscall.Mkfifo(x.abs(gitignoreName), 0o644))
	want := []Skipped{{gitignoreName, ReasonSpecial}, {"closed", ReasonUnreadable}, {"locked", ReasonUnreadable}, {"pipe", ReasonSpecial}}
	c := x.wantPaths("f")
	equalList(t, "skipped", x.skipped(c), want...)
	equalList(t, "newly skipped", x.snap().NewlySkipped)

	x.write(files{"f": "three"})
	x.chmod("locked", 0o600)
	x.chmod("closed", 0o700)
	x.wantPaths("closed/f", "f", "locked")
	equalList(t, "spared", x.restore(c.Files).Spared, want...)
	equal(t, "content", x.read("f")+x.read("locked")+x.read("closed/f"), "twopc")
}

func TestFolderLockedSinceTheSnapshotStopsThePlan(t *testing.T) {
	dropRoot(t)
	x := newFixture(t, files{"a": "1", "ro/b": "1"})
	target := x.snap().Files
	x.write(files{"a": "2", "ro/b": "2"})
	x.chmod("ro/b", 0o444)
	x.chmod("ro", 0o555)
	if _, err := x.plan(target); !errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), `"ro/b"`) {
		t.Fatal(err)
	}
	x.chmod("ro", 0o755)
	x.restore(target)
	equal(t, "state", x.last, target)
}

func TestReadOnlyFoldersAreRestored(t *testing.T) {
	dropRoot(t)
	x := newFixture(t, nil)
	empty := x.snap().Files
	x.write(files{"ro/sub/f": "1"})
	x.chmod("ro/sub", 0o555)
	x.chmod("ro", 0o500)
	first := x.snap().Files
	x.write(files{"ro/sub/f": "2"})
	for _, target := range []Files{first, empty, first} {
		x.restore(target)
		equal(t, "state", x.last, target)
	}
}

func TestFailedWriteLeavesWholeFilesAndNoLitter(t *testing.T) {
	const size = 16 << 20 // The limit below also binds the log that go test keeps of opened files.
	large := strings.Repeat("x", size)
	for _, path := range []string{"f", "new/f"} {
		x := newFixture(t, files{"f": "1", path: large})
		target := x.snap().Files
		x.remove("new")
		x.write(files{"f": "1"})
		p, before := must(x.plan(target))(t), x.state()

		// A limit on file size fails a write halfway, as a full disk does.
		var limit syscall.Rlimit
		check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		signal.Ignore(syscall.SIGXFSZ)
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size - 1, Max: limit.Max}))
		_, err := p.Apply(t.Context(), x.store, x.store.NewBatch(), CaptureOptions{})
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

		if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), `"`+path+`"`) {
			t.Fatal(err)
		}
		x.wantState(before)
		x.restore(target)
		equal(t, "state", x.last, target)
	}
}
