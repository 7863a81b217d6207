package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

const memoryLimit = 150e6

// field is one workspace with every program that records it.
type field struct {
	*project
	git    *gitPeer
	agent  *agent
	size   string      // in words
	rounds int         // for each median
	fronts []contender // sessgit's ways to end a turn
	peers  []contender // git first
}

// measureSnapshots times the first capture and turn ends in some copies of the source.
func (l *lab) measureSnapshots(copies int) error {
	w, err := l.newWorkspace(l.source, copies)
	if err != nil {
		return err
	}
	f := &field{size: humanize.Comma(int64(w.files)) + " files", rounds: l.rounds}
	firstRounds, watcherFactor := min(l.rounds, 3), 5.0
	if copies > 1 {
		f.rounds, firstRounds, watcherFactor = min(l.rounds, 5), 1, 25
	}
	if err := f.raceFirstCaptures(l, w, firstRounds); err != nil {
		return err
	}
	stop, err := f.enlist()
	defer stop()
	if err != nil {
		return err
	}
	if err := f.raceByScan(); err != nil {
		return err
	}
	if err := f.raceWithWatcher(watcherFactor); err != nil {
		return err
	}
	if copies > 1 {
		l.rows = append(l.rows, row{
			work: "Peak memory of any command, " + f.size, ours: megabytes(f.peak),
			target: "under " + humanize.Bytes(memoryLimit), met: f.peak > 0 && f.peak < memoryLimit,
		})
	}
	return nil
}

// raceFirstCaptures keeps the last store of each program for the other races.
func (f *field) raceFirstCaptures(l *lab, w *workspace, rounds int) error {
	results, err := race(rounds,
		contender{"sessgit", func() (o outcome, err error) {
			if err := l.syncDisks(); err != nil {
				return o, err
			}
			f.project, o, err = l.newProject(w)
			return o, err
		}},
		contender{"git", func() (o outcome, err error) {
			f.git, o, err = l.newGitPeer(l.git, w)
			return o, err
		}})
	if err != nil {
		return err
	}
	l.wantFaster("First capture, "+f.size, results[0], results[1], 3)
	return f.checkWhole(f.git)
}

// enlist readies the contenders. Stop ends the processes that it leaves running.
func (f *field) enlist() (stop func(), err error) {
	stop = func() {}
	paths := f.pick()
	f.agent = f.newAgent()
	f.fronts = []contender{f.turnEnds("`turn end`", f.project, paths), f.turnEnds("`hook`", f.agent, paths)}
	f.peers = []contender{f.turnEnds("git", f.git, paths)}
	if f.jj != "" {
		jj, err := f.newJJPeer(f.workspace)
		if err != nil {
			return stop, err
		}
		f.peers = append(f.peers, f.turnEnds("jj", jj, paths))
	}
	if f.newGit != "" {
		git, _, err := f.newGitPeer(f.newGit, f.workspace, "feature.manyFiles", "true")
		if err != nil {
			return stop, err
		}
		if stop, err = git.startWatcher(); err != nil {
			return stop, fmt.Errorf("%w: name a git that has a file watcher with -new-git, or none", err)
		}
		f.peers = append(f.peers, f.turnEnds("new git", git, paths))
	}
	return stop, f.syncDisks()
}

func (f *field) raceTurnEnds() (fronts, peers []timings, err error) {
	results, err := warmRace(f.rounds, append(f.fronts[:len(f.fronts):len(f.fronts)], f.peers...)...)
	if err != nil {
		return nil, nil, err
	}
	return results[:len(f.fronts)], results[len(f.fronts):], nil
}

func (f *field) raceByScan() error {
	fronts, peers, err := f.raceTurnEnds()
	if err != nil {
		return err
	}
	factors := map[string]float64{"git": 2.5, "jj": 2}
	for _, front := range fronts {
		for _, peer := range peers {
			f.wantFaster(front.name+" by scan, "+f.size, front, peer, factors[peer.name])
		}
	}
	return f.timeIdleCalls("by scan")
}

func (f *field) raceWithWatcher(factor float64) error {
	if !hasWatcher {
		return nil
	}
	stop, err := f.watch()
	if err != nil {
		return err
	}
	defer stop()
	fronts, peers, err := f.raceTurnEnds()
	if err != nil {
		return err
	}
	for _, front := range fronts {
		f.wantFaster(front.name+" with the watcher, "+f.size, front, fastest(peers), factor)
	}
	return f.timeIdleCalls("with the watcher")
}

// timeIdleCalls times the commonest hook: after a tool call that changed nothing.
func (f *field) timeIdleCalls(how string) error {
	if err := f.agent.begin(); err != nil {
		return err
	}
	results, err := warmRace(f.rounds, contender{"`hook`", func() (outcome, error) {
		return f.agent.hook(hookEvent{Name: "PostToolUse", Tool: "Read"})
	}})
	if err != nil {
		return err
	}
	f.rows = append(f.rows, row{work: "`hook` after a tool that changed nothing, " + how + ", " + f.size, ours: results[0].String()})
	_, err = f.agent.end()
	return err
}
