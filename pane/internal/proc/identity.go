package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Identity tells a process from any other that has had its pid, or will.
type Identity struct {
	PID   int
	Start string // when it started, and in which boot
}

// Identify returns the identity of a process, which may be a zombie.
func Identify(pid int) (id Identity, ok bool) {
	s, err := statusOf(pid)
	return Identity{pid, s.start()}, err == nil && pid > 0
}

// Alive reports whether the process has not yet ended.
func (id Identity) Alive() bool {
	s, err := statusOf(id.PID)
	return err == nil && id.PID > 0 && !s.zombie && s.start() == id.Start
}

// Signal signals the process, unless it has ended.
func (id Identity) Signal(signal syscall.Signal) error {
	// On Linux the handle stays with one process, so the check below cannot go stale.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return err
	}
	defer handle.Release() //nolint:errcheck // it only closes the handle
	if !id.Alive() {
		return nil
	}
	if err := handle.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("cannot signal process %d: %w", id.PID, err)
	}
	return nil
}

// Stopped reports whether a signal or a debugger has stopped a process.
func Stopped(pid int) bool {
	s, _ := statusOf(pid)
	return s.stopped
}

// Peer returns the pid at the other end of a connection, or 0 if it is not known.
func Peer(conn syscall.Conn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peer(int(fd)) })
	}
	return pid
}

// SpareFolder is the argument of a holder that has no child yet. It is as long as dir, which may take its place.
func SpareFolder(dir string) string {
	parent, name := filepath.Split(dir)
	return parent + strings.Repeat("?", len(name))
}

// Holders finds, by their arguments, the processes that run as dir's holder, and the spares that may be about to.
func Holders(dir string) (found []Identity) {
	wanted, _ := os.Stat(dir)
	for _, pid := range all() {
		p, _ := inspect(pid)
		if held, ok := p.holds(); ok {
			if info, err := os.Stat(held); err == nil && os.SameFile(info, wanted) || held == SpareFolder(dir) {
				found = append(found, Identity{pid, p.start()})
			}
		}
	}
	return found
}
