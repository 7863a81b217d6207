package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const hasWatcher = runtime.GOOS == "linux"

// watch runs sessgit watch until stop, where the system has it, and returns once it is ready.
func (p *project) watch() (stop func(), err error) {
	if !hasWatcher {
		return func() {}, nil
	}
	var complaint strings.Builder
	cmd := p.cmd("watch")
	cmd.Stderr = &complaint
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // Its status is that of the signal.
		p.peak = max(p.peak, peakMemory(cmd.ProcessState))
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		stop()
		return nil, fmt.Errorf("%s: %s", cmd, strings.TrimSpace(complaint.String()))
	}
	return stop, nil
}
