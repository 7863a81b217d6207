package main

import (
	"fmt"
	"slices"
	"time"
)

// timings are the outcomes of one contender's rounds.
type timings struct {
	name     string
	outcomes []outcome
}

func (t timings) median(of func(outcome) time.Duration) time.Duration {
	var values []time.Duration
	for _, o := range t.outcomes {
		values = append(values, of(o))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (t timings) wall() time.Duration {
	return t.median(func(o outcome) time.Duration { return o.wall })
}

func (t timings) cpu() time.Duration {
	return t.median(func(o outcome) time.Duration { return o.cpu })
}

// contender does a piece of work once, checks the result, and returns the cost of
// the part that counts.
type contender struct {
	name string
	work func() (outcome, error)
}

// race runs the contenders in turn, each round in another order, and returns their
// timings in the order given.
func race(rounds int, contenders ...contender) ([]timings, error) {
	results := make([]timings, len(contenders))
	for round := range rounds {
		for place := range contenders {
			i := (round + place) % len(contenders)
			o, err := contenders[i].work()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
			results[i] = timings{contenders[i].name, append(results[i].outcomes, o)}
		}
	}
	return results, nil
}

// warmRace is a race after one round that does not count.
func warmRace(rounds int, contenders ...contender) ([]timings, error) {
	if _, err := race(1, contenders...); err != nil {
		return nil, err
	}
	return race(rounds, contenders...)
}

// recorder is a program that takes snapshots of one workspace.
type recorder interface {
	// begin starts a turn.
	begin() error
	// end takes the turn's snapshot.
	end() (outcome, error)
	// holds checks that the newest snapshot has a change.
	holds(change) error
}

// turn edits paths in a turn of r, and returns what the turn's end cost.
func (w *workspace) turn(r recorder, paths []string) (change, outcome, error) {
	if err := r.begin(); err != nil {
		return change{}, outcome{}, err
	}
	c, err := w.edit(paths)
	if err != nil {
		return c, outcome{}, err
	}
	o, err := r.end()
	return c, o, err
}

// turnEnds is a contender whose work is a turn that edits paths. Where all in a
// race edit the same paths, each finds only those changed.
func (w *workspace) turnEnds(name string, r recorder, paths []string) contender {
	return contender{name, func() (outcome, error) {
		c, o, err := w.turn(r, paths)
		if err != nil {
			return o, err
		}
		return o, r.holds(c)
	}}
}
