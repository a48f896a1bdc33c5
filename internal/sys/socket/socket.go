// Package socket listens on and dials Unix sockets at paths of any length,
// and admits only the user's own processes.
package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// MaxPath is the longest path that a socket address holds on macOS, the stricter system.
const MaxPath = 103

// Listener accepts connections from the user's own processes.
type Listener struct{ unix *net.UnixListener }

// Listen replaces whatever is at path with a socket. The caller must hold the
// lock that makes path its own. The file stays when the listener closes.
func Listen(path string) (*Listener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := at(path, func(address *net.UnixAddr) (*net.UnixListener, error) {
		return net.ListenUnix("unix", address)
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Listener{listener}, nil
}

// Accept returns the next connection and the id of the process that made it.
// It hangs up on other users.
func (l *Listener) Accept() (conn *net.UnixConn, pid int, err error) {
	for {
		conn, err := l.unix.AcceptUnix()
		if err != nil {
			return nil, 0, err
		}
		if who, err := peerOf(conn); err == nil && who.uid == os.Geteuid() {
			return conn, who.pid, nil
		}
		_ = conn.Close()
	}
}

// Close makes Accept return net.ErrClosed.
func (l *Listener) Close() error { return l.unix.Close() }

// errStranger means that a socket's server is another user's.
var errStranger = errors.New("it belongs to another user")

// Dial connects to the socket at path, if its server is the user's own.
func Dial(path string) (*net.UnixConn, error) {
	conn, err := at(path, func(address *net.UnixAddr) (*net.UnixConn, error) {
		return net.DialUnix("unix", nil, address)
	})
	if err != nil {
		return nil, err
	}
	// A server that has just hung up may have no credentials left, and reads nothing.
	if who, err := peerOf(conn); err == nil && who.uid != os.Geteuid() {
		_ = conn.Close()
		return nil, fmt.Errorf("%s: %w", path, errStranger)
	}
	return conn, nil
}

// Busy reports whether a Dial error means that too many are waiting to be accepted.
func Busy(err error) bool { return errors.Is(err, syscall.EAGAIN) }

// Absent reports whether a Dial error means that nobody listens. A denied
// socket is not absent: its server may be alive.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK)
}

func at[T any](path string, use func(*net.UnixAddr) (*T, error)) (*T, error) {
	if len(path) <= MaxPath {
		return use(&net.UnixAddr{Name: path})
	}
	alias, release, err := shortAlias(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer release()
	opened, err := use(&net.UnixAddr{Name: filepath.Join(alias, filepath.Base(path))})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return opened, nil
}

type peer struct{ pid, uid int }

func peerOf(conn *net.UnixConn) (who peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return peer{}, err
	}
	controlErr := raw.Control(func(fd uintptr) { who, err = credentials(int(fd)) })
	return who, errors.Join(controlErr, err)
}
