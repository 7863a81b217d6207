package main

import (
	"github.com/sessgit/sessgit/snapshot"
)

func stopCommand() command {
	return command{
		name:    "stop",
		summary: "End the session with a last snapshot",
		details: "Nothing is deleted: sessgit resume lets it take turns again.",
		example: "sessgit stop",
		run:     runStop,
	}
}

func runStop(in *invocation) error {
	s, err := in.Stop()
	if err != nil {
		return err
	}
	if in.json {
		return in.printSession(s)
	}
	in.notef("Stopped session %s.", snapshot.ShortID(s.ID()))
	return nil
}
