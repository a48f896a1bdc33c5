package remote

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/host/ssh"
	"shepherd/internal/sys/backoff"
)

const (
	firstPause, longestPause = 250 * time.Millisecond, 15 * time.Second
	// linger is how long a link that nothing needs stays up, or its failure stands.
	linger = 10 * time.Second
)

// connection keeps the link to one host up for as long as something holds it.
type connection struct {
	fleet *Fleet
	dest  string

	mu sync.Mutex
	// changed closes at each change of the fields below.
	changed chan struct{}
	holds   int
	// leave ends the goroutine that keeps the link, and is nil while there is none.
	leave   context.CancelFunc
	idle    *time.Timer
	session *link.Session
	// failure is why the last attempt failed. It is nil during the first, and during one that a person asked for.
	failure error
	hurried chan struct{}
}

func (c *connection) change(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
	close(c.changed)
	c.changed = make(chan struct{})
}

// until waits for a condition, which is tested under the lock.
func (c *connection) until(ctx context.Context, holds func() bool) bool {
	for {
		c.mu.Lock()
		held, changed := holds(), c.changed
		if c.mu.Unlock(); held {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// hold has the link made, and kept until release.
func (c *connection) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds++; c.leave == nil {
		var ctx context.Context
		ctx, c.leave = context.WithCancel(c.fleet.stopping)
		go c.keep(ctx, c.fleet.keeper.watch(c.fleet.home))
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.holds--; c.holds == 0 {
			c.idle.Reset(linger)
		}
	})
}

func (c *connection) leaveIfUnused() {
	c.change(func() {
		if c.holds == 0 && c.leave != nil {
			c.leave()
			c.leave, c.session, c.failure = nil, nil, nil
		}
	})
}

// keep connects, and does so again with a growing pause.
func (c *connection) keep(ctx context.Context, done func()) {
	defer done()
	record := func(session *link.Session, failure error) {
		c.change(func() {
			if ctx.Err() == nil {
				c.session, c.failure = session, failure
			}
		})
	}
	for failures := 0; ctx.Err() == nil; failures++ {
		session, err := c.fleet.connect(ctx, c.dest)
		if err == nil {
			began := time.Now()
			record(session, nil)
			c.use(ctx, session)
			if err = errors.New("the link was cut"); time.Since(began) > time.Second {
				failures = 0
			}
		}
		select {
		case <-c.hurried: // this attempt has answered it
		default:
		}
		record(nil, err)
		pause := time.After(min(backoff.Pause(firstPause, failures+1), longestPause))
		switch {
		case errors.Is(err, ssh.ErrCannotRun):
			pause = time.After(time.Minute) // each try may send the binary again
		case errors.Is(err, errForgotten):
			pause = nil
		case errors.Is(err, ssh.ErrNeedsPerson) && ctx.Err() == nil:
			// Another try could lock the account.
			pause = nil
			c.fleet.observer.NeedsLogin(c.dest, err.Error())
		}
		select {
		case <-pause:
		case <-c.hurried:
		case <-ctx.Done():
		}
	}
}

func (c *connection) use(ctx context.Context, session *link.Session) {
	defer session.Close()
	go c.fleet.takeCalls(c, session)
	go c.doChores()
	select {
	case <-session.Done():
	case <-ctx.Done():
	}
}

// hurry cuts a pause short for a person's command, unless that would try a login which has failed.
func (c *connection) hurry() { c.retry(false) }

func (c *connection) retry(afterLogin bool) {
	c.change(func() {
		if c.failure != nil && (afterLogin || !errors.Is(c.failure, ssh.ErrNeedsPerson)) {
			c.failure = nil
			select {
			case c.hurried <- struct{}{}:
			default:
			}
		}
	})
}

func (c *connection) isUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session != nil
}

// awaitUp is for a caller that holds the link.
func (c *connection) awaitUp(ctx context.Context) {
	c.until(ctx, func() bool { return c.session != nil || errors.Is(c.failure, errForgotten) })
}

// open begins a stream, which holds the link until it is closed.
func (c *connection) open(ctx context.Context) (net.Conn, error) {
	release := c.hold()
	var session *link.Session
	var failure error
	if !c.until(ctx, func() bool { session, failure = c.session, c.failure; return session != nil || failure != nil }) {
		release()
		return nil, context.Cause(ctx)
	}
	if session != nil {
		conn, err := session.Open()
		if err == nil {
			return heldConn{conn, release}, nil
		}
		failure = errors.New("the link was cut")
	}
	switch release(); {
	case errors.Is(failure, errForgotten):
		return nil, forgotten(c.dest)
	case errors.Is(failure, ssh.ErrNeedsPerson):
		return nil, cutOff(c.dest + " is unreachable: " + failure.Error() + "; run: shepherd hosts connect " + c.dest)
	default:
		return nil, cutOff(c.dest + " is unreachable: " + failure.Error())
	}
}

type heldConn struct {
	net.Conn
	release func()
}

func (h heldConn) Close() error {
	defer h.release()
	return h.Conn.Close()
}

func (c *connection) state() host.LinkState {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.session != nil:
		return host.LinkState{Name: c.dest, State: "connected"}
	case errors.Is(c.failure, ssh.ErrNeedsPerson):
		return host.LinkState{Name: c.dest, State: "needs_login", Reason: c.failure.Error()}
	case c.failure != nil:
		return host.LinkState{Name: c.dest, State: "unreachable", Reason: c.failure.Error()}
	case c.leave != nil:
		return host.LinkState{Name: c.dest, State: "connecting"}
	default:
		return host.LinkState{Name: c.dest, State: "idle"}
	}
}
