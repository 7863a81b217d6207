package main

import (
	"github.com/sessgit/sessgit/internal/recorder"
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
	s, err := in.session()
	if err != nil {
		return err
	}
	in.catchUp("", recorder.Stopping)
	if err := s.End(in.ctx); err != nil {
		return err
	}
	if in.json {
		return in.printSession(s)
	}
	in.notef("Stopped session %s.", snapshot.ShortID(s.ID()))
	return nil
}
