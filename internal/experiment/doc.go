// Package experiment runs commands on recorded states, away from the workspace:
// forks side by side ([Trial]), and a search for the first snapshot at which a
// command fails ([Bisection]). Package history sums up what the forks did.
package experiment
