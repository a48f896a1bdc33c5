// Package direct reads and writes without telling Go's scheduler.
//
// An ordinary system call wakes the runtime's monitor thread, which then looks
// every 20 µs for a call that blocks. That was a fifth of a flooded holder's
// CPU time, and it delayed each key's echo.
package direct

import (
	"errors"
	"io"
	"sync"
	"syscall"
	"time"
)

// turn is how long a Stream may keep reading before the monitor must be woken,
// since nothing else takes the processor from it for other goroutines.
const turn = 10 * time.Millisecond

// Write writes p until an error. Should the descriptor block, other goroutines may have to wait too.
func Write(fd int, p []byte) (written int, err error) {
	for written < len(p) && (err == nil || errors.Is(err, syscall.EINTR)) {
		var n int
		n, err = write(fd, p[written:])
		written += max(n, 0)
	}
	return written, err
}

// Stream is a non-blocking file or socket, for one reader at a time and any
// number of writers. Its deadlines and its closing work as ever.
type Stream struct {
	raw       syscall.RawConn
	in, out   transfer
	writing   sync.Mutex // guards out
	busySince time.Time
}

// transfer is a call's state, kept here so that a call allocates nothing.
type transfer struct {
	try    func(fd uintptr) (done bool)
	buffer []byte
	count  int
	err    error
}

// NewStream wraps an open file or socket that has joined the runtime's poller.
func NewStream(conn syscall.Conn) *Stream {
	raw, _ := conn.SyscallConn() // it fails only for nil
	s := &Stream{raw: raw}
	s.in.try, s.out.try = s.tryRead, s.tryWrite
	return s
}

func (s *Stream) Read(p []byte) (int, error) {
	s.in.buffer = p
	switch err := s.raw.Read(s.in.try); {
	case err != nil:
		return 0, err
	case s.in.err != nil:
		return 0, s.in.err
	case s.in.count == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return s.in.count, nil
}

func (s *Stream) tryRead(fd uintptr) bool {
	call := read
	if now := time.Now(); s.busySince.IsZero() {
		s.busySince = now
	} else if now.Sub(s.busySince) > turn {
		s.busySince, call = now, syscall.Read
	}
	for s.in.err = syscall.EINTR; errors.Is(s.in.err, syscall.EINTR); {
		s.in.count, s.in.err = call(int(fd), s.in.buffer)
	}
	if errors.Is(s.in.err, syscall.EAGAIN) {
		s.busySince = time.Time{}
		return false
	}
	return true
}

// Write lets no other writer's bytes into the middle of p.
func (s *Stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.out.buffer, s.out.count = p, 0
	if err := s.raw.Write(s.out.try); err != nil {
		return s.out.count, err
	}
	return s.out.count, s.out.err
}

func (s *Stream) tryWrite(fd uintptr) bool {
	n, err := Write(int(fd), s.out.buffer[s.out.count:])
	s.out.count, s.out.err = s.out.count+n, err
	return !errors.Is(err, syscall.EAGAIN)
}
