package link

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"

	"shepherd/internal/launch"
)

// openingPatience is how long a stream may take to say what it is for.
const openingPatience = time.Minute

// Op is an operation that takes a Q, and answers with an A, or with several.
type Op[Q, A any] struct{ Name string }

// None is a question or an answer with nothing to say.
type None struct{}

// opening is a stream's first frame.
type opening struct {
	Op    string          `json:"op"`
	Child string          `json:"child,omitempty"`
	Body  json.RawMessage `json:"body"`
}

// Begin puts a question about a child on a new connection. The caller must close the stream.
func Begin[Q, A any](ctx context.Context, conn net.Conn, op Op[Q, A], child string, question Q) (*Stream, error) {
	s := NewStream(ctx, conn)
	body, err := json.Marshal(question)
	if err == nil {
		err = Send(s, opening{op.Name, child, body})
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// Ask is Begin for an operation with one answer.
func Ask[Q, A any](ctx context.Context, conn net.Conn, op Op[Q, A], child string, question Q) (A, error) {
	s, err := Begin(ctx, conn, op, child, question)
	if err != nil {
		return *new(A), err
	}
	defer s.Close()
	return Receive[A](s)
}

// Route serves one operation.
type Route struct {
	name  string
	serve func(s *Stream, child string, body json.RawMessage) error
}

// OnStream serves an operation that uses the stream as it likes. An error is sent as the last frame.
func OnStream[Q, A any](op Op[Q, A], serve func(s *Stream, child string, question Q) error) Route {
	return Route{op.Name, func(s *Stream, child string, body json.RawMessage) error {
		var question Q
		if err := json.Unmarshal(body, &question); err != nil {
			return fmt.Errorf("unreadable request: %w", err)
		}
		return serve(s, child, question)
	}}
}

// On serves an operation with one answer. Its context ends when the asker has gone.
func On[Q, A any](op Op[Q, A], answer func(ctx context.Context, child string, question Q) (A, error)) Route {
	return OnStream(op, func(s *Stream, child string, question Q) error {
		a, err := answer(s.UntilHangUp(), child, question)
		if err != nil {
			return err
		}
		return Send(s, a)
	})
}

// Divert serves an operation at the other end of the connection that where gives, or if that is nil, as before.
func (r Route) Divert(where func(ctx context.Context, child string, step launch.StepKind) (net.Conn, error)) Route {
	return Route{r.name, func(s *Stream, child string, body json.RawMessage) error {
		var at AtStep[json.RawMessage]
		_ = json.Unmarshal(body, &at) // other questions have no step
		conn, err := where(s.ctx, child, at.Step)
		if err != nil {
			return err
		} else if conn == nil {
			return r.serve(s, child, body)
		}
		other, err := Begin(s.ctx, conn, Op[json.RawMessage, None]{r.name}, child, body)
		if err == nil {
			Join(s, other)
		}
		return nil // a stream that just ends is a cut
	}}
}

// UntilHangUp takes over the reading of a stream, and ends when the other side has closed it.
func (s *Stream) UntilHangUp() context.Context {
	ctx, gone := context.WithCancel(s.ctx)
	go func() {
		defer gone()
		_, _ = io.Copy(io.Discard, s)
		_ = s.Close()
	}()
	return ctx
}

// Serve carries out the operation that a connection asks for, and closes it.
func Serve(ctx context.Context, conn net.Conn, routes []Route) {
	s := NewStream(ctx, conn)
	defer s.Close()
	_ = conn.SetReadDeadline(time.Now().Add(openingPatience))
	first, err := Receive[opening](s)
	if err != nil {
		s.Fail(err)
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	for _, route := range routes {
		if route.name == first.Op {
			if err := route.serve(s, first.Child, first.Body); err != nil {
				s.Fail(err)
			}
			return
		}
	}
	s.Fail(fmt.Errorf("the shepherd at the other end does not know the operation %.40q; give both the same version", first.Op))
}
