//go:build faults

package disk

// A program built with the "faults" tag numbers its changes from 1, and reads
// SESSGIT_FAULT=MODE:N to learn what goes wrong at the Nth:
//
//	eio:N      it fails with EIO; a write first stores half of its bytes
//	enospc:N   the same with ENOSPC
//	full:N     as enospc, and every later change fails too, storing nothing
//	kill:N     the process dies by SIGKILL just before it
//	torn:N     as kill, but a write first stores half of its bytes
//	power:N    as kill, and all that was not synced is lost (see powercut.go)
//	content:N  as power, but names survive: only unsynced content is lost
//	count      nothing goes wrong, and the changes are listed
//
// For kill, torn, power and content, N may be "end": the process dies in [Finish],
// after its work and its output. If the program makes fewer than N changes,
// nothing goes wrong.
//
// SESSGIT_FAULT_LOG names a file to which every change is appended before it is
// tried, in any mode; without it, count lists them on standard error. A line is
// `N VERB "PATH"`, then ` from "PATH"` for a rename or link, then ` FAULT` where
// the fault struck. Goroutines take turns, so the order, and even the count, may
// differ between runs: to visit every point, raise N until no line has FAULT.
//
// Both variables are removed from the environment, so child processes run sound.
// If a value is malformed or a power cut cannot be staged, the program says so
// and exits with status 125. The files that [Acquire] locks are not counted.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

const (
	faultVariable = "SESSGIT_FAULT"
	logVariable   = "SESSGIT_FAULT_LOG"
	statusBroken  = 125
)

// fault is what a mode does at its change.
type fault struct {
	errno   syscall.Errno // fail with this; zero: die
	tears   bool          // store half of a write first
	lasts   bool          // later changes fail too
	content bool          // lose unsynced content
	names   bool          // lose unsynced names
}

// injector is the state of the process's one disk, and so is global.
type injector struct {
	mu       sync.Mutex // held during each change, so none is in flight at a fault
	fault    fault
	at       int // the change to strike; 0 for none
	atEnd    bool
	count    int
	log      io.Writer
	unsynced *unsynced // nil unless the fault loses something
}

var faults = newInjector()

func newInjector() *injector {
	spec, logPath := os.Getenv(faultVariable), os.Getenv(logVariable)
	check(errors.Join(os.Unsetenv(faultVariable), os.Unsetenv(logVariable)))
	in := &injector{log: io.Discard}
	if spec == "count" {
		in.log = os.Stderr
	} else if spec != "" {
		check(in.parse(spec))
	}
	if logPath != "" {
		log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		check(err)
		in.log = log
	}
	if in.fault.content {
		in.unsynced = &unsynced{losesNames: in.fault.names}
	}
	return in
}

func (in *injector) parse(spec string) error {
	mode, point, _ := strings.Cut(spec, ":")
	var known bool
	in.fault, known = map[string]fault{
		"eio":     {errno: syscall.EIO, tears: true},
		"enospc":  {errno: syscall.ENOSPC, tears: true},
		"full":    {errno: syscall.ENOSPC, tears: true, lasts: true},
		"kill":    {},
		"torn":    {tears: true},
		"power":   {content: true, names: true},
		"content": {content: true},
	}[mode]
	in.at, _ = strconv.Atoi(point)
	in.atEnd = point == "end" && in.fault.errno == 0
	if !known || in.at < 1 && !in.atEnd {
		return fmt.Errorf("cannot read %q: use count or MODE:N, as listed in internal/disk/faults.go", spec)
	}
	return nil
}

// do carries out a change, unless the fault strikes it.
func do(c change, apply func() error) error {
	in := faults
	in.mu.Lock()
	defer in.mu.Unlock()
	in.count++
	struck := in.count == in.at || in.fault.lasts && in.count > in.at
	in.list(c, struck)
	switch {
	case struck:
		return in.strike(c)
	case in.unsynced != nil:
		return in.unsynced.track(c, apply)
	default:
		return apply()
	}
}

// Finish is the last call of a program, before it exits. A fault set for the end
// strikes here.
func Finish() {
	in := faults
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.atEnd {
		in.die()
	}
	if in.unsynced != nil {
		in.unsynced.discard()
	}
}

func (in *injector) list(c change, struck bool) {
	line := fmt.Sprintf("%d %s %q", in.count, c.verb, c.path)
	if c.from != "" {
		line += fmt.Sprintf(" from %q", c.from)
	}
	if struck {
		line += " FAULT"
	}
	_, err := fmt.Fprintln(in.log, line)
	check(err)
}

func (in *injector) strike(c change) error {
	if in.fault.tears && c.half != nil && in.count == in.at {
		c.half()
	}
	if in.fault.errno == 0 {
		in.die()
	}
	return &fs.PathError{Op: string(c.verb), Path: c.path, Err: in.fault.errno}
}

// die never returns, so the mutex stays held and no later change gets through.
func (in *injector) die() {
	if in.unsynced != nil {
		in.unsynced.lose()
		in.unsynced.discard()
	}
	self, err := os.FindProcess(os.Getpid())
	check(err)
	check(self.Kill())
	select {}
}

// check stops the program if the injector itself fails: going on would pass off
// a wrong simulation as a result.
func check(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", faultVariable, err)
		os.Exit(statusBroken)
	}
}
