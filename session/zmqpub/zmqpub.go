// Package zmqpub publishes a store's events on a ZeroMQ PUB socket, in pure Go.
//
//	pub, err := zmqpub.Listen("tcp://127.0.0.1:5556")
//	defer pub.Close()
//	store, err := session.Open(dir, session.WithPublisher(pub))
//
// Each message has two frames: the topic, "session.update" or "session.deleted", and
// a [session.Notice] as JSON. As with any PUB socket, a subscriber gets only what is
// sent while it is connected, and there is no authentication: whoever can connect
// sees the sessions' titles.
package zmqpub

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/sessgit/sessgit/session"
)

const (
	// backlog is how many messages wait for a slow subscriber before some are dropped.
	backlog = 1000
	// linger is how long after the last message Close leaves the socket to send it,
	// since the socket cannot say when its queue is empty.
	linger = 100 * time.Millisecond
)

// Publisher is a [session.Publisher] on a PUB socket. It is safe for concurrent use.
type Publisher struct {
	socket   zmq4.Socket
	lastSent atomic.Int64
}

// Listen binds a PUB socket to an endpoint such as "tcp://127.0.0.1:5556" or "ipc:///path".
func Listen(endpoint string) (*Publisher, error) {
	logger := slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	socket := zmq4.NewPub(context.Background(), zmq4.WithLogger(logger))
	err := socket.SetOption(zmq4.OptionHWM, backlog)
	if err == nil {
		err = socket.Listen(endpoint)
	}
	if err != nil {
		_ = socket.Close() // The first error is the one to report.
		return nil, fmt.Errorf("cannot publish on %q: %w: give a free endpoint, such as tcp://127.0.0.1:5556", endpoint, err)
	}
	return &Publisher{socket: socket}, nil
}

// Endpoint is where subscribers connect. It has the real port if Listen was given port 0.
func (p *Publisher) Endpoint() string {
	addr := p.socket.Addr()
	if addr.Network() == "unix" {
		return "ipc://" + addr.String()
	}
	return addr.Network() + "://" + addr.String()
}

// Publish queues one message for the subscribers.
func (p *Publisher) Publish(_ context.Context, topic string, n session.Notice) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	p.lastSent.Store(time.Now().UnixNano())
	return p.socket.SendMulti(zmq4.NewMsgFrom([]byte(topic), body))
}

// Close closes the socket.
func (p *Publisher) Close() error {
	time.Sleep(min(linger, time.Until(time.Unix(0, p.lastSent.Load()).Add(linger))))
	return p.socket.Close()
}
