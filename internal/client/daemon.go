package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
)

// ErrNoDaemon means that no daemon runs in the home.
var ErrNoDaemon = errors.New("no daemon is running")

var errDaemonDied = errors.New("it died as it started")

// dyingTime is how long a process may take to exit, or a home to be deleted.
const dyingTime = time.Second

// start starts the daemon, unless another caller is just doing so, and connects to it.
// With unlessStopped, it leaves one that was stopped on purpose, and returns ErrNoDaemon.
func start(ctx context.Context, h home.Home, unlessStopped bool) (*net.UnixConn, error) {
	type outcome struct {
		conn *net.UnixConn
		err  error
	}
	started := make(chan outcome)
	go func() {
		conn, err := startLocked(h, unlessStopped)
		select {
		case started <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case o := <-started:
		return o.conn, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func startLocked(h home.Home, unlessStopped bool) (*net.UnixConn, error) {
	if h.IsGuest() {
		return nil, wire.Fail(wire.StatusRefused, "this home's daemon is on another machine, and only its children can call that")
	}
	if err := h.Claim(); err != nil {
		return nil, err
	}
	lock, err := disk.Lock(h.StartLock())
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if conn, err := socket.Dial(h.Socket()); !socket.Absent(err) {
		return conn, err
	}
	if unlessStopped && h.Stopped() {
		return nil, ErrNoDaemon
	}
	if err := startOrphan(h); err != nil {
		return nil, err
	}
	conn, err := socket.Dial(h.Socket())
	if socket.Absent(err) {
		return nil, errDaemonDied
	}
	return conn, err
}

// letDeletionFinish pauses if the home lacks files that every daemon leaves. A
// daemon started now would keep "rm -r" from removing the folder.
func letDeletionFinish(h home.Home) {
	for _, path := range []string{h.Socket(), h.DaemonLock()} {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && !h.Unused() {
			time.Sleep(dyingTime)
			return
		}
	}
}

// Revive starts the daemon for a holder, unless it was stopped on purpose or its home is gone.
func Revive(h home.Home) (err error) {
	letDeletionFinish(h)
	for range maxQuickFailures {
		if h.Unused() {
			return nil
		}
		var conn *net.UnixConn
		if conn, err = startLocked(h, true); err == nil {
			return conn.Close()
		} else if !errors.Is(err, errDaemonDied) {
			break
		}
	}
	return err
}

// CallRunning is Call, but fails with ErrNoDaemon rather than start one.
func CallRunning[Q, A any](ctx context.Context, c Client, op wire.Op[Q, A], question Q) (A, error) {
	answer, conn, err := callRunning(ctx, c, op, question)
	if err == nil {
		_ = conn.Close()
	}
	return answer, err
}

// Stop returns once the daemon has left, or with ErrNoDaemon.
func Stop(ctx context.Context, c Client) error {
	_, conn, err := callRunning(ctx, c, wire.Stop, wire.None{})
	if err != nil {
		return err
	}
	return awaitHangUp(conn)
}

// Shutdown returns once every child has ended and the daemon has left. Children
// outlive a daemon, so it starts one if it must.
func Shutdown(ctx context.Context, c Client) error {
	request, err := newRequest(c, wire.Shutdown, wire.None{})
	if err != nil {
		return err
	}
	if _, err := os.Stat(c.Home.Children()); err != nil && c.Home.Unused() {
		return ErrNoDaemon
	}
	response, held, err := c.exchange(ctx, request, wire.CreatesHome)
	if err != nil {
		return err
	}
	defer held.Close()
	if _, err := open[wire.Daemon](response); err != nil {
		return err
	}
	if conn, ok := held.(net.Conn); ok {
		return awaitHangUp(conn)
	}
	return nil
}

func awaitHangUp(conn net.Conn) error {
	_, _ = io.Copy(io.Discard, conn)
	return conn.Close()
}

func callRunning[Q, A any](ctx context.Context, c Client, op wire.Op[Q, A], question Q) (answer A, _ net.Conn, err error) {
	request, err := newRequest(c, op, question)
	if err != nil {
		return answer, nil, err
	}
	conn, err := socket.Dial(c.Home.Socket())
	if socket.Absent(err) {
		return answer, nil, ErrNoDaemon
	} else if err != nil {
		return answer, nil, fmt.Errorf("cannot reach the daemon: %w", err)
	}
	response, err := c.converse(ctx, conn, request)
	if ctx.Err() != nil {
		return answer, nil, fmt.Errorf("the daemon does not answer, and may be stopped (%w); see: shepherd doctor", context.Cause(ctx))
	} else if err != nil {
		return answer, nil, ErrNoDaemon
	}
	if answer, err = open[A](response); err != nil {
		return answer, nil, errors.Join(err, conn.Close())
	}
	return answer, conn, nil
}
