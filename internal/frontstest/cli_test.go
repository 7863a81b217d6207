package frontstest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sessgit/sessgit/session"
)

type cli struct{ world }

func (c cli) create() string { return c.sessgit("start") }

func (c cli) turn(id, script string) error {
	return c.attempt("run", "-s", id, "-m", script, "--", "sh", "-euc", script)
}

func (c cli) remove(id string) error { return c.attempt("delete", id, "--yes") }

// attempt returns sessgit's own error, and not the status of a command that it ran.
func (c cli) attempt(args ...string) error {
	var answer struct{ Error *struct{ Message string } }
	c.ok(json.Unmarshal([]byte(c.home.Sessgit(c.dir, slices.Insert(args, 0, "--json")...).Stdout), &answer))
	if answer.Error != nil {
		return errors.New(answer.Error.Message)
	}
	return nil
}

func (c cli) list() (ids []string) {
	for _, info := range ask[[]session.Info](c.world, "list") {
		ids = append(ids, info.ID)
	}
	return ids
}

type logged struct {
	Kind, Status, Prompt, Reply string
	Turn                        int
}

// log gives the turns, oldest first.
func (c cli) log(id string) []logged {
	all := ask[[]logged](c.world, "log", "-s", id)
	slices.Reverse(all)
	return slices.DeleteFunc(all, func(l logged) bool { return l.Kind != "delta" })
}

func (c cli) talk(id string) (talk []exchange) {
	for _, l := range c.log(id) {
		talk = append(talk, exchange{l.Prompt, strings.TrimSpace(l.Reply)})
	}
	return talk
}

func (c cli) turns(id string) (turns []turn) {
	for _, l := range c.log(id) {
		diff := ask[struct{ Files []file }](c.world, "diff", "-s", id, fmt.Sprint("@", l.Turn))
		turns = append(turns, turn{l.Turn, l.Status, describe(diff.Files)})
	}
	return turns
}

// follow returns a function that waits for the next event.
func (c cli) follow() func() session.Event {
	events := c.launch("events")
	next(c.world, events.log) // It says when it is listening.
	return func() (e session.Event) {
		c.ok(json.Unmarshal([]byte(next(c.world, events.out)), &e))
		return e
	}
}
