package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstCollection is the garbage collector's percentage until it has run once. It
// lets the heap reach 16 MiB instead of 4.
const firstCollection = 400

// tuneHeap suits the runtime to a process that mostly lives for milliseconds. A hook
// then ends before its first collection, and a longer command goes on as usual.
func tuneHeap() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstCollection)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
