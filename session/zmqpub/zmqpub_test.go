package zmqpub_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/sessgit/sessgit/internal/testutil"
	"github.com/sessgit/sessgit/session"
	"github.com/sessgit/sessgit/session/zmqpub"
)

// TestMain makes the test binary a subscriber that prints what it receives.
func TestMain(m *testing.M) {
	endpoint := os.Getenv("SUBSCRIBE_TO")
	if endpoint == "" {
		os.Exit(m.Run())
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	sub := zmq4.NewSub(ctx)
	err := sub.Dial(endpoint)
	if err == nil {
		err = sub.SetOption(zmq4.OptionSubscribe, "session.")
	}
	for err == nil {
		var msg zmq4.Msg
		if msg, err = sub.Recv(); err == nil {
			fmt.Printf("%s %s\n", msg.Frames[0], msg.Frames[1])
		}
	}
}

func TestASubscriberInAnotherProcess(t *testing.T) {
	home := testutil.NewHome(t)
	home.Setenv(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pub, err := zmqpub.Listen("tcp://127.0.0.1:0")
	check(err)
	defer pub.Close()
	self, err := os.Executable()
	check(err)
	cmd := home.Command("", self)
	cmd.Env = append(cmd.Env, "SUBSCRIBE_TO="+pub.Endpoint())
	stdout, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()

	// A subscriber misses what is sent before it has joined.
	joining, joined := context.WithCancel(t.Context())
	go func() {
		for ; joining.Err() == nil; time.Sleep(5 * time.Millisecond) {
			_ = pub.Publish(joining, "session.ping", session.Notice{})
		}
	}()
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	joined()

	store, err := session.Open(home.Mkdir("store"), session.WithPublisher(pub))
	check(err)
	defer store.Close()
	_, err = store.Create(t.Context(), session.Options{ID: "s", Title: "T"})
	check(err)
	check(store.Delete(t.Context(), "s", session.DeleteOptions{}))
	var got []string
	for len(got) < 2 && lines.Scan() {
		topic, body, _ := strings.Cut(lines.Text(), " ")
		var fields map[string]any
		check(json.Unmarshal([]byte(body), &fields))
		if topic != "session.ping" {
			got = append(got, fmt.Sprint(topic, " ", fields["id"], fields["title"], " ", fields["message_count"], " ", fields["updated_at"] != nil))
		}
	}
	if want := "session.update sT 0 true, session.deleted sT 0 true"; strings.Join(got, ", ") != want {
		t.Fatalf("received %q, want %q", got, want)
	}
}

func TestABadEndpointSaysWhatToGive(t *testing.T) {
	if _, err := zmqpub.Listen("5556"); err == nil || !strings.Contains(err.Error(), "tcp://") {
		t.Fatalf("error is %v", err)
	}
}
