package main

import (
	"bufio"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
)

func TestEventsOfOtherProcessesArePrintedAndPublished(t *testing.T) {
	home := testutil.NewHome(t)
	dir := home.Mkdir("project")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cmd := home.Command(dir, testutil.Binary(t), "events", "--zmq", "tcp://127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	check(err)
	stderr, err := cmd.StderrPipe()
	check(err)
	check(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	notes := bufio.NewScanner(stderr)
	notes.Scan()
	endpoint := strings.TrimPrefix(notes.Text(), "Publishing on ")
	notes.Scan()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	sub := zmq4.NewSub(ctx)
	defer sub.Close()
	check(sub.Dial(endpoint))
	check(sub.SetOption(zmq4.OptionSubscribe, ""))
	received := make(chan zmq4.Msg, 1000)
	go func() {
		defer close(received)
		for msg, err := sub.Recv(); err == nil; msg, err = sub.Recv() {
			received <- msg
		}
	}()

	home.MustSessgit(dir, "start", "--id", "s", "--title", "T")
	// Changes that come between two looks make one event, so each waits for the last.
	lines := json.NewDecoder(stdout)
	next := func() session.EventType {
		var event session.Event
		check(lines.Decode(&event))
		return event.Type
	}
	types := []session.EventType{next()}
	home.MustSessgit(dir, "snapshot")
	types = append(types, next())
	for len(received) == 0 && ctx.Err() == nil { // A subscriber misses what comes before it has joined.
		home.MustSessgit(dir, "snapshot")
		time.Sleep(50 * time.Millisecond)
	}
	home.MustSessgit(dir, "delete", "s", "--yes")

	var topics []string
	for msg := range received {
		var notice session.Notice
		check(json.Unmarshal(msg.Frames[1], &notice))
		if topics = append(topics, string(msg.Frames[0])+" "+notice.ID+" "+notice.Title); strings.HasPrefix(topics[len(topics)-1], "session.deleted") {
			break
		}
	}
	if len(topics) < 2 || topics[0] != "session.update s T" || topics[len(topics)-1] != "session.deleted s T" {
		t.Fatalf("the subscriber got %q", topics)
	}
	for types[len(types)-1] != session.Deleted {
		types = append(types, next())
	}
	if types[0] != session.Created || types[1] != session.Updated {
		t.Fatalf("it printed %q", types)
	}
}
