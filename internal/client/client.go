// Package client calls a home's daemon. It starts the daemon when it must,
// rides out its restarts, and uses the outbox where the socket is denied.
package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/watch"
	"shepherd/internal/wire"
)

const (
	// maxQuickFailures is how many daemons in a row may die on one request.
	maxQuickFailures = 50
	// timeoutGrace is how long the daemon has to say itself that time is up, and
	// leastPatience how long it has to start and answer, however short the timeout.
	timeoutGrace, leastPatience = 300 * time.Millisecond, 2 * time.Second
	// silenceLimit is how long a call goes unanswered before the daemon is pinged, and how long that ping may take.
	silenceLimit = 15 * time.Second
)

// Client is a caller's way to one herd. It is safe to copy and to share.
type Client struct {
	Home home.Home
	Herd string
	// HerdChosen means that the user named the herd.
	HerdChosen bool
	// Owner names an outside agent; it is empty for the person.
	Owner string
	// Passive clients do not start a daemon that was stopped on purpose. They wait for it.
	Passive bool
	// Stalled, if set, is called when a call begins to wait for such a daemon.
	Stalled func()
	// Deferred, if set, is called when a call on another machine is left for the link's return. It then has an empty answer.
	Deferred func()
	// AnswerUnused stands in for the daemon of a home that has never been used, so that a look creates nothing.
	AnswerUnused func(wire.Request) wire.Response

	// waits means that the command waits for something, and so outwaits a silent daemon too.
	waits    bool
	deadline time.Time
	// meanwhile, if set, is run while the daemon works on a request.
	meanwhile func()
}

// Within returns a client whose calls end with StatusTimeout once
// timeout has passed from now; 0 is for ever.
func (c Client) Within(timeout time.Duration) Client {
	if c.waits = true; timeout > 0 {
		c.deadline = time.Now().Add(timeout)
	}
	return c
}

// Call carries out an operation.
func Call[Q, A any](ctx context.Context, c Client, op wire.Op[Q, A], question Q) (A, error) {
	var answer A
	err := Use(ctx, c, op, question, func(a A) error {
		answer = a
		return nil
	})
	return answer, err
}

// Use is Call, but holds the call open while use runs, and so keeps the mail
// in the answer from other readers.
func Use[Q, A any](ctx context.Context, c Client, op wire.Op[Q, A], question Q, use func(A) error) error {
	request, err := newRequest(c, op, question)
	if err != nil {
		return err
	}
	// Most of a command's decoding is the first look at the answer's type, which need not wait for the answer.
	c.meanwhile = func() { _ = fastjson.Unmarshal([]byte("null"), new(A)) }
	response, held, err := c.exchange(ctx, request, op.Traits)
	if err != nil {
		return err
	}
	defer held.Close()
	answer, err := open[A](response)
	if err != nil {
		return err
	}
	return use(answer)
}

func newRequest[Q, A any](c Client, op wire.Op[Q, A], question Q) (wire.Request, error) {
	body, err := json.Marshal(question)
	if len(body) > wire.MaxRequest-4096 {
		err = fmt.Errorf("the request is over the limit of %d MiB", wire.MaxRequest>>20)
	}
	return wire.Request{
		Version: wire.Version, ID: fmt.Sprintf("%016x-%s", time.Now().UnixNano(), rand.Text()[:12]), Op: op.Name, SentAt: time.Now(),
		Herd: c.Herd, HerdChosen: c.HerdChosen, Owner: c.Owner, Child: c.claimedChild(), Body: body,
	}, err
}

// claimedChild is empty in a multiplexer's pane, whose server a child may have happened to start.
func (c Client) claimedChild() string {
	if os.Getenv("TMUX") != "" || os.Getenv("ZELLIJ") != "" {
		return ""
	}
	return c.Home.OwnChild()
}

func open[A any](response wire.Response) (answer A, err error) {
	if response.Error != nil {
		return answer, response.Error
	}
	return answer, fastjson.Unmarshal(response.Body, &answer)
}

var errTimeout = wire.Fail(wire.StatusTimeout, "timed out, with no answer from the daemon")

// exchange repeats a request until a daemon answers it. The request's id keeps that to one effect.
func (c Client) exchange(ctx context.Context, request wire.Request, traits wire.Traits) (wire.Response, io.Closer, error) {
	if !c.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(time.Until(c.deadline)+timeoutGrace, leastPatience), errTimeout)
		defer cancel()
	}
	if !traits.Has(wire.Blocks) && !c.waits {
		var giveUp context.CancelCauseFunc
		ctx, giveUp = context.WithCancelCause(ctx)
		defer giveUp(nil)
		defer time.AfterFunc(silenceLimit, func() { giveUp(c.awaitSilence(ctx)) }).Stop()
	}
	reached, failures, pause := false, 0, time.Millisecond
	for {
		if !c.deadline.IsZero() {
			request.Timeout = max(time.Until(c.deadline), 1)
		}
		began := time.Now()
		conn, err := c.connect(ctx, traits, reached)
		if errors.Is(err, errUnused) && c.AnswerUnused != nil {
			return c.AnswerUnused(request), io.NopCloser(nil), nil
		}
		if err != nil && !errors.Is(err, errDaemonDied) && !socket.Busy(err) {
			return c.fallBack(ctx, request, traits, err)
		}
		if err == nil {
			var response wire.Response
			if response, err = c.converse(ctx, conn, request); err == nil {
				return response, conn, nil
			}
			reached = true
		}
		if time.Since(began) > time.Second {
			failures, pause = 0, time.Millisecond
		}
		// A call that only waits is a bystander at every crash, and goes on waiting.
		if failures++; failures > maxQuickFailures && (!reached || !traits.Has(wire.Blocks)) {
			return wire.Response{}, nil, fmt.Errorf("the daemon keeps failing (%w); see %s", err, c.Home.Log())
		}
		select {
		case <-time.After(pause):
			pause = min(2*pause, 100*time.Millisecond)
		case <-ctx.Done():
			return wire.Response{}, nil, context.Cause(ctx)
		}
	}
}

// awaitSilence returns once ctx ends or the daemon fails to answer a ping. One that is only busy with a call answers.
func (c Client) awaitSilence(ctx context.Context) error {
	for ctx.Err() == nil {
		ping, cancel := context.WithTimeout(ctx, silenceLimit)
		_, err := CallRunning(ping, c, wire.Ping, wire.None{})
		<-ping.Done()
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return wire.Fail(wire.StatusRefused, "the daemon does not answer, and may be stopped; if it goes on, it may still carry this out; see: shepherd doctor")
}

var errUnused = errors.New("the home is unused")

// connect starts a daemon if none listens and this call may. Reached says that one did earlier.
func (c Client) connect(ctx context.Context, traits wire.Traits, reached bool) (*net.UnixConn, error) {
	patient := c.Passive || reached && traits.Has(wire.Blocks)
	for {
		conn, err := socket.Dial(c.Home.Socket())
		if !socket.Absent(err) {
			return conn, err
		}
		if reached || c.Passive || c.Home.OwnChild() != "" {
			letDeletionFinish(c.Home)
		}
		switch unused := c.Home.Unused(); {
		case unused && c.Home.OwnChild() != "":
			// Either a sandbox hides the home, or it was deleted and must not come back.
			return nil, err
		case unused && (reached || c.Passive):
			return nil, wire.Fail(wire.StatusRefused, "the home %s was deleted", c.Home)
		case unused && !traits.Has(wire.CreatesHome):
			return nil, errUnused
		case patient && c.Home.ShutDown():
			return nil, wire.ErrShutDown
		case patient && c.Home.Stopped():
			if c.Stalled != nil {
				c.Stalled()
			}
			if err := watch.Until(ctx, func() bool { return !c.Home.Stopped() || c.Home.ShutDown() }, string(c.Home)); err != nil {
				return nil, err
			}
		default:
			if conn, err := start(ctx, c.Home, patient); !errors.Is(err, ErrNoDaemon) {
				return conn, err
			}
		}
	}
}

// converse closes the connection unless it brought a response.
func (c Client) converse(ctx context.Context, conn net.Conn, request wire.Request) (response wire.Response, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		if c.meanwhile != nil {
			c.meanwhile()
		}
		response, err = wire.Receive(conn)
	}
	if err != nil {
		_ = conn.Close()
	}
	return response, err
}
