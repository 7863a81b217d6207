// Package experiment runs commands on recorded states, away from the workspace:
// forks side by side ([Trial]), and a search for the first snapshot at which a
// command fails ([Bisection]). [Compare] sums up what forks did, and [Start] says
// from where their changes count.
//
// What it must remember it keeps in snapshots' values, so that it travels with
// the session: "sessgit.setup" marks the files as they were once a fork's folder
// was made ready, and "sessgit.check" holds a [Check].
package experiment

const (
	setupValue = "sessgit.setup"
	checkValue = "sessgit.check"
)
