package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch"
	"shepherd/internal/sys/backoff"
	"shepherd/pane"
)

// briefly bounds an operation that nobody can cancel. It allows for a connection to be made.
const briefly = time.Minute

// child is one on another machine. The Child within is its folder here, or its step's.
type child struct {
	host.Child
	place
	fleet *Fleet
	id    string
	// step is the one whose terminal is meant, if any.
	step launch.StepKind
}

// dial opens a stream to the child's relay. It connects if nothing has needed the link lately, and otherwise fails at once if that is down.
func (c child) dial(ctx context.Context) (net.Conn, error) {
	if c.fleet.connections == nil {
		return c.fleet.dialThroughDaemon(ctx, c.Dest)
	}
	return c.fleet.connection(c.Dest).open(ctx)
}

// explain turns a broken stream into what that means.
func (c child) explain(err error) error {
	if errors.Is(err, link.ErrBroken) {
		return fmt.Errorf("%s is %w: the link broke", c.Dest, pane.ErrUnreachable)
	}
	return err
}

// converse is for an operation with more to it than one answer.
func converse[Q, A any](ctx context.Context, c child, op link.Op[Q, A], question Q, talk func(*link.Stream) error) error {
	s, err := begin(ctx, c, op, question)
	if err != nil {
		return err
	}
	defer s.Close()
	return c.explain(talk(s))
}

// begin leaves the stream to its caller, who must pass its errors through explain.
func begin[Q, A any](ctx context.Context, c child, op link.Op[Q, A], question Q) (*link.Stream, error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	s, err := link.Begin(ctx, conn, op, c.id, question)
	return s, c.explain(err)
}

// ask fails with pane.ErrUnreachable if the link is down, or breaks.
func ask[Q, A any](ctx context.Context, c child, op link.Op[Q, A], question Q) (answer A, err error) {
	err = converse(ctx, c, op, question, func(s *link.Stream) (err error) {
		answer, err = link.Receive[A](s)
		return err
	})
	return answer, err
}

func askBriefly[Q, A any](c child, op link.Op[Q, A], question Q) (A, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), briefly, fmt.Errorf("%s does not answer", c.Dest))
	defer cancel()
	return ask(ctx, c, op, question)
}

// insist is ask for an operation that can be repeated, and must not fail for want of a link.
func insist[Q, A any](ctx context.Context, c child, op link.Op[Q, A], question Q) (answer A, err error) {
	err = c.patiently(ctx, nil, func() (err error) {
		answer, err = ask(ctx, c, op, question)
		return err
	})
	return answer, err
}

// follow takes each answer until ctx ends or the relay has no more, and asks again after a cut.
func follow[Q, A any](ctx context.Context, c child, op link.Op[Q, A], question Q, take func(A)) {
	_ = c.patiently(ctx, nil, func() error {
		return converse(ctx, c, op, question, func(s *link.Stream) error {
			for {
				answer, err := link.Receive[A](s)
				if err != nil {
					return err
				}
				take(answer)
			}
		})
	})
}

// patiently tries until the host has been reached, or is forgotten, which gives pane.ErrLost. cut, if set, is called before each wait.
func (c child) patiently(ctx context.Context, cut func(), try func() error) error {
	const firstPause, longestPause = 10 * time.Millisecond, time.Second
	if c.fleet.connections != nil {
		defer c.fleet.connection(c.Dest).hold()()
	}
	for tries := 1; ; tries++ {
		if err := try(); !errors.Is(err, pane.ErrUnreachable) {
			return err
		}
		if cut != nil {
			cut()
		}
		select {
		case <-time.After(min(backoff.Pause(firstPause, tries), longestPause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if c.fleet.connections != nil {
			c.fleet.connection(c.Dest).awaitUp(ctx)
		}
	}
}

// showingCuts is patiently for the daemon's own work on a child, which counts as cut off while that waits.
func (c child) showingCuts(ctx context.Context, try func() error) error {
	defer c.showReach(true)
	return c.stayingCutOff(ctx, try)
}

// stayingCutOff is showingCuts for work after which there is more to take in, so that deadlines still wait.
func (c child) stayingCutOff(ctx context.Context, try func() error) error {
	return c.patiently(ctx, func() { c.showReach(false) }, try)
}

// showReach leaves it to the child's follower if it has one, which alone knows when all has been taken in.
func (c child) showReach(reachable bool) {
	if _, followed := c.fleet.followed.Load(c.id); !followed && c.fleet.connections != nil {
		c.fleet.observer.Reach(c.id, reachable)
	}
}
