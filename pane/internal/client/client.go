// Package client calls a holder, and falls back on its files once it is gone.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/protocol"
)

// Call is a client's connection to a holder.
type Call struct {
	Limit  Limit // Prompt at first
	lifted atomic.Bool

	// host is the machine of a holder that is not on this one.
	host    string
	folder  folder.Dir
	ctx     context.Context
	conn    *net.UnixConn
	frames  *frame.Reader
	unwatch func() bool
}

// Dial sends a request. Without a holder it returns ErrEnded or ErrLost.
func Dial(ctx context.Context, f folder.Dir, r protocol.Request) (*Call, error) {
	c := &Call{folder: f, ctx: ctx}
	var err error
	// No copy has the waiter's output, which the holder keeps past the child's end.
	if remote, away := f.Away(); away || r.Op == protocol.OpOutput && f.IsRemote() {
		c.host = remote.Host
		c.conn, err = connectRemote(ctx, remote)
	} else {
		c.conn, err = Connect(f)
	}
	if err != nil {
		return nil, err
	}
	c.unwatch, c.frames = context.AfterFunc(ctx, func() { _ = c.conn.Close() }), frame.NewReader(limited{c})
	r.Version, r.Writable = protocol.Version, r.Op.Writes()
	if err := protocol.SendJSON(limited{c}, protocol.KindRequest, r); err != nil {
		_ = c.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

// Connect reaches a holder of this machine, or fails as Dial does.
func Connect(f folder.Dir) (*net.UnixConn, error) {
	conn, err := socket.Dial(f.Path(folder.SocketFile))
	// A holder takes its lock a moment before it listens, and keeps it a moment longer.
	for wait := time.Millisecond; socket.Absent(err) && wait < time.Second && f.Running(); wait *= 2 {
		time.Sleep(wait)
		conn, err = socket.Dial(f.Path(folder.SocketFile))
	}
	switch {
	case socket.Absent(err) && !f.Running():
		return nil, f.WhyGone()
	case socket.Absent(err), socket.Busy(err):
		return nil, errNoAnswer
	case err != nil:
		return nil, fmt.Errorf("cannot reach the child's holder: %w", err)
	}
	return conn, nil
}

// Close hangs up, and makes a waiting Receive fail.
func (c *Call) Close() error {
	c.unwatch()
	return c.conn.Close()
}

// explain turns a broken connection into the reason why it broke.
func (c *Call) explain(err error) error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		if c.host != "" { // its relay would have said that it was gone
			return unreachable(c.host + " is unreachable: the link broke")
		}
		return c.folder.WhyGone()
	}
	return err
}

// Next returns the next frame, or the holder's refusal.
func (c *Call) Next() (frame.Kind, []byte, error) {
	kind, payload, err := c.frames.Next()
	if err != nil {
		return 0, nil, c.explain(err)
	} else if kind != protocol.KindError {
		return kind, payload, nil
	}
	var r protocol.Refusal
	if err := json.Unmarshal(payload, &r); err != nil {
		return 0, nil, err
	}
	if c.host != "" {
		r.Message = protocol.ReportText(r.Message)
	}
	return 0, nil, r
}

// Receive is Next for the wanted kind, and skips the others.
func (c *Call) Receive(want frame.Kind) ([]byte, error) {
	for {
		if kind, payload, err := c.Next(); err != nil || kind == want {
			return payload, err
		}
	}
}

// More asks for the next answer. If that fails, receiving says why.
func (c *Call) More() { _, _ = c.conn.Write(frame.Append(nil, protocol.KindMore, nil)) }

// Answer receives and decodes the next answer.
func Answer[T any](c *Call) (answer T, err error) {
	payload, err := c.Receive(protocol.KindAnswer)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(payload, &answer)
}

// Ask makes a request that has one answer.
func Ask[T any](dir string, r protocol.Request) (answer T, err error) {
	c, err := Dial(context.Background(), folder.Dir(dir), r)
	if err != nil {
		return answer, err
	}
	defer c.Close()
	return Answer[T](c)
}

// IsOver reports whether an error only means that the child is no longer running.
func IsOver(err error) bool {
	return errors.Is(err, protocol.ErrEnded) || errors.Is(err, protocol.ErrLost)
}

// Write sends frames that follow the request.
func (c *Call) Write(frames []byte) (int, error) { return c.conn.Write(frames) }
