// Package frontstest holds no code, only a test that the four fronts give one answer:
// the command line, the editor proxy, the viewer and the library.
//
// The first three run as the built binary, as a user has them. Each front that writes
// plays the same history, and each that reads must find in it the same turns, counts
// and events. All that write must refuse the same things in the same words.
//
// A front is one file here. A new way to write goes in the interface of world_test.go,
// so that no front is left without it.
package frontstest
