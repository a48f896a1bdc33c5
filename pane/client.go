package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/frame"
)

// answerTimeout keeps a stopped holder from hanging its callers.
const answerTimeout = 10 * time.Second

// call is a client's connection to a holder.
type call struct {
	folder  folder
	ctx     context.Context
	conn    *net.UnixConn
	frames  *frame.Reader
	unwatch func() bool
}

// dial sends a request. Without a holder it returns ErrEnded or ErrLost.
func (f folder) dial(ctx context.Context, r request) (*call, error) {
	conn, err := socket.Dial(f.path(socketFile))
	// A holder takes its lock a moment before it listens.
	for wait := time.Millisecond; socket.Absent(err) && wait < time.Second && f.held(); wait *= 2 {
		time.Sleep(wait)
		conn, err = socket.Dial(f.path(socketFile))
	}
	if socket.Absent(err) && !f.held() {
		return nil, f.fate()
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the child's holder: %w", err)
	}
	c := &call{f, ctx, conn, frame.NewReader(conn), context.AfterFunc(ctx, func() { _ = conn.Close() })}
	r.Version, r.Writable = protocolVersion, r.Op.writes()
	if err := sendJSON(conn, kindRequest, r); err != nil {
		_ = c.close()
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *call) close() error {
	c.unwatch()
	return c.conn.Close()
}

// explain turns a broken connection into the reason why it broke.
func (c *call) explain(err error) error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return c.folder.fate()
	}
	return err
}

// receive returns the next frame of the wanted kind, or the holder's refusal.
func (c *call) receive(want frame.Kind) ([]byte, error) {
	for {
		kind, payload, err := c.frames.Next()
		switch {
		case err != nil:
			return nil, c.explain(err)
		case kind == want:
			return payload, nil
		case kind == kindError:
			var r refusal
			if err := json.Unmarshal(payload, &r); err != nil {
				return nil, err
			}
			return nil, r
		}
	}
}

// more asks for the next answer. If that fails, receiving says why.
func (c *call) more() { _, _ = c.conn.Write(frame.Append(nil, kindMore, nil)) }

func answerOf[T any](c *call) (answer T, err error) {
	payload, err := c.receive(kindAnswer)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(payload, &answer)
}

// ask makes a request that has one answer.
func ask[T any](ctx context.Context, f folder, r request) (answer T, err error) {
	c, err := f.dial(ctx, r)
	if err != nil {
		return answer, err
	}
	defer c.close()
	return answerOf[T](c)
}

func promptly() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), answerTimeout,
		fmt.Errorf("the child's holder does not answer, and may be stopped: %w", os.ErrDeadlineExceeded))
}

func askPromptly[T any](dir string, r request) (T, error) {
	ctx, cancel := promptly()
	defer cancel()
	return ask[T](ctx, folder(dir), r)
}

// over reports whether an error only means that the child is no longer running.
func over(err error) bool { return errors.Is(err, ErrEnded) || errors.Is(err, ErrLost) }
