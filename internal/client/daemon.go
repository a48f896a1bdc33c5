package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"shepherd/internal/home"
	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/pane"
)

// ErrNoDaemon means that no daemon runs in the home.
var ErrNoDaemon = errors.New("no daemon is running")

var errDaemonDied = errors.New("it died as it started")

// start starts the daemon, unless another caller is just doing so, and connects to it.
func start(ctx context.Context, h home.Home) (*net.UnixConn, error) {
	type outcome struct {
		conn *net.UnixConn
		err  error
	}
	started := make(chan outcome)
	go func() {
		conn, err := startLocked(h)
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

func startLocked(h home.Home) (*net.UnixConn, error) {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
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
	if err := spawn(h); err != nil {
		return nil, err
	}
	conn, err := socket.Dial(h.Socket())
	if socket.Absent(err) {
		return nil, errDaemonDied
	}
	return conn, err
}

// spawn returns once the daemon has closed its standard output, on which it says why it cannot serve.
func spawn(h home.Home) error {
	exe, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(h.Log(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(exe, pane.DaemonVerb, string(h))
	cmd.Dir, cmd.Env, cmd.Stderr = "/", home.Anonymous(os.Environ()), log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	verdict, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	refusal, _ := io.ReadAll(verdict)
	go func() { _ = cmd.Wait() }()
	if len(refusal) > 0 {
		return wire.Fail(wire.StatusRefused, "%s", refusal)
	}
	return nil
}

// Revive starts the daemon for a holder, unless it was stopped on purpose or its home is gone.
func Revive(h home.Home) error {
	if h.Unused() || h.Stopped() {
		return nil
	}
	conn, err := startLocked(h)
	if err != nil {
		return err
	}
	return conn.Close()
}

// awaitRestart blocks while the daemon is stopped on purpose.
func awaitRestart(ctx context.Context, h home.Home) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	if err := watcher.Add(string(h)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for h.Stopped() {
		select {
		case <-watcher.Events:
		case <-watcher.Errors:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// CallRunning is Call, but fails with ErrNoDaemon rather than start one.
func CallRunning[Q, A any](ctx context.Context, c Client, op wire.Op[Q, A], question Q) (A, error) {
	answer, conn, err := callRunning(ctx, c, op, question)
	if err == nil {
		_ = conn.Close()
	}
	return answer, err
}

// Halt carries out wire.Stop or wire.Shutdown, and returns once the daemon has left.
func Halt(ctx context.Context, c Client, op wire.Op[wire.None, wire.Daemon]) (wire.Daemon, error) {
	answer, conn, err := callRunning(ctx, c, op, wire.None{})
	if err != nil {
		return answer, err
	}
	_, _ = io.Copy(io.Discard, conn)
	return answer, conn.Close()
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
	response, err := converse(ctx, conn, request)
	if ctx.Err() != nil {
		return answer, nil, fmt.Errorf("the daemon does not answer: %w", context.Cause(ctx))
	} else if err != nil {
		return answer, nil, ErrNoDaemon
	}
	if answer, err = open[A](response); err != nil {
		return answer, nil, errors.Join(err, conn.Close())
	}
	return answer, conn, nil
}
