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
	"strings"
	"time"

	"shepherd/internal/daemon"
	"shepherd/internal/home"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/mailbox"
)

const (
	// maxQuickFailures is how many daemons in a row may die on one request.
	maxQuickFailures = 50
	// outboxPatience is how long a call that does not block waits on the outbox.
	outboxPatience = 30 * time.Second
	// timeoutGrace is how long the daemon has to say itself that time is up.
	timeoutGrace = 2 * time.Second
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

	deadline time.Time
}

// Within returns a client whose blocking calls end with StatusTimeout once
// timeout has passed from now; 0 is for ever.
func (c Client) Within(timeout time.Duration) Client {
	if timeout > 0 {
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
		Version: wire.Version, ID: fmt.Sprintf("%016x-%s", time.Now().UnixNano(), rand.Text()[:12]), Op: op.Name,
		Herd: c.Herd, HerdChosen: c.HerdChosen, Owner: c.Owner, Body: body,
	}, err
}

func open[A any](response wire.Response) (answer A, err error) {
	if response.Error != nil {
		return answer, response.Error
	}
	return answer, json.Unmarshal(response.Body, &answer)
}

var errTimeout = wire.Fail(wire.StatusTimeout, "timed out, with no answer from the daemon")

// exchange repeats a request until a daemon answers it. The request's id keeps that to one effect.
func (c Client) exchange(ctx context.Context, request wire.Request, traits wire.Traits) (wire.Response, io.Closer, error) {
	if !c.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, c.deadline.Add(timeoutGrace), errTimeout)
		defer cancel()
	}
	reached, failures, pause := false, 0, time.Millisecond
	for {
		if !c.deadline.IsZero() {
			request.Timeout = max(time.Until(c.deadline), 1)
		}
		began := time.Now()
		conn, err := socket.Dial(c.Home.Socket())
		switch {
		case !socket.Absent(err):
		case c.Home.Unused() && (reached || c.Passive):
			return wire.Response{}, nil, fmt.Errorf("the home %s was deleted", c.Home)
		case c.Home.Unused() && !traits.Has(wire.Founds) && c.outbox() == "":
			return daemon.AnswerUnused(c.Home, request), io.NopCloser(nil), nil
		case c.Home.Stopped() && (c.Passive || reached && traits.Has(wire.Blocks)):
			if err := awaitRestart(ctx, c.Home); err != nil {
				return wire.Response{}, nil, err
			}
			continue
		default:
			conn, err = start(ctx, c.Home)
		}
		if err != nil && !errors.Is(err, errDaemonDied) {
			return c.fallBack(ctx, request, traits, err)
		}
		if err == nil {
			var response wire.Response
			if response, err = converse(ctx, conn, request); err == nil {
				return response, conn, nil
			}
			reached = true
		}
		if time.Since(began) > time.Second {
			failures, pause = 0, time.Millisecond
		}
		if failures++; failures > maxQuickFailures {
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

// converse closes the connection unless it brought a response.
func converse(ctx context.Context, conn net.Conn, request wire.Request) (response wire.Response, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = json.NewDecoder(conn).Decode(&response)
	}
	if err != nil {
		_ = conn.Close()
	}
	return response, err
}

// outbox is this process's, if it is a child in this home.
func (c Client) outbox() string {
	if dir := os.Getenv(home.OutboxVar); strings.HasPrefix(dir, c.Home.Children()+string(os.PathSeparator)) {
		return dir
	}
	return ""
}

// fallBack tries the outbox, as the socket failed with cause.
func (c Client) fallBack(ctx context.Context, request wire.Request, traits wire.Traits, cause error) (response wire.Response, _ io.Closer, err error) {
	if ctx.Err() != nil {
		return response, nil, context.Cause(ctx)
	}
	if _, known := errors.AsType[*wire.Error](cause); known {
		return response, nil, cause
	}
	if c.outbox() == "" {
		return response, nil, fmt.Errorf("cannot reach the daemon: %w", cause)
	}
	data, err := json.Marshal(request)
	if err != nil {
		return response, nil, err
	}
	posted, err := mailbox.Post(c.outbox(), data)
	if err != nil {
		return response, nil, fmt.Errorf("cannot reach the daemon by its socket (%w) or the outbox (%w)", cause, err)
	}
	if !traits.Has(wire.Blocks) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, outboxPatience,
			errors.New("the daemon is not running; the request stays in the outbox and is carried out when it starts"))
		defer cancel()
	}
	if data, err = posted.Answer(ctx); err == nil {
		err = json.Unmarshal(data, &response)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return response, nil, errors.Join(err, posted.Close())
	}
	return response, posted, nil
}
