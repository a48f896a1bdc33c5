// Package link is the protocol between a daemon and the relay on another machine: many streams over
// one pipe, each of which carries one operation. Neither end takes the other's word for a size.
package link

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

const (
	// Both ends ping, and each gives up after this many pings' time with nothing heard.
	pingPause, silentPings = time.Second, 8
	// window lets one stream fill a link with a long round trip.
	window = 2 << 20
	// maxUnanswered is how many pings of the other end's may wait for their answers.
	maxUnanswered = 1000
)

// Session is one end of a link.
type Session struct {
	mux  *yamux.Session
	pipe *listened
}

// listened notes that the other end has spoken. Any bytes count, as a ping may wait behind a flood.
type listened struct {
	io.ReadWriteCloser
	heard atomic.Bool
	// in and out find the pings, as yamux keeps a goroutine for each until its answer is written.
	in, out    frames
	unanswered atomic.Int64
}

func (l *listened) Read(p []byte) (int, error) {
	n, err := l.ReadWriteCloser.Read(p)
	l.heard.Store(true)
	if l.unanswered.Add(l.in.pings(p[:n], asking)) > maxUnanswered {
		return 0, errors.New("the other machine pings, and reads no answers")
	}
	return n, err
}

func (l *listened) Write(p []byte) (int, error) {
	l.unanswered.Add(-l.out.pings(p, answering))
	return l.ReadWriteCloser.Write(p)
}

// The kinds and flags of yamux's frames.
const (
	dataFrame, pingFrame = 0, 2
	asking, answering    = 1, 2
)

// frames follows one direction of a session. A header has a version, a kind, flags, a stream and a length.
type frames struct {
	header   [12]byte
	filled   int
	dataLeft int64
}

// pings counts those with a flag in the next bytes.
func (f *frames) pings(p []byte, flag byte) (count int64) {
	for {
		skipped := min(f.dataLeft, int64(len(p)))
		copied := copy(f.header[f.filled:], p[skipped:])
		p, f.dataLeft = p[int(skipped)+copied:], f.dataLeft-skipped
		if f.filled += copied; f.filled < len(f.header) {
			return count
		}
		if f.filled = 0; f.header[1] == dataFrame {
			f.dataLeft = int64(binary.BigEndian.Uint32(f.header[8:]))
		} else if f.header[1] == pingFrame && f.header[3]&flag != 0 {
			count++
		}
	}
}

// NewDaemonEnd takes over a pipe to a relay.
func NewDaemonEnd(pipe io.ReadWriteCloser) *Session { return newSession(pipe, yamux.Client) }

// NewRelayEnd takes over a pipe to a daemon.
func NewRelayEnd(pipe io.ReadWriteCloser) *Session { return newSession(pipe, yamux.Server) }

func newSession(pipe io.ReadWriteCloser, begin func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) *Session {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.LogOutput, config.MaxStreamWindowSize = false, io.Discard, window
	config.ConnectionWriteTimeout, config.StreamOpenTimeout, config.StreamCloseTimeout = time.Hour, 0, time.Minute
	s := &Session{pipe: &listened{ReadWriteCloser: pipe}}
	s.mux, _ = begin(s.pipe, config) // only the configuration could be refused
	go s.watch()
	return s
}

// watch counts pings rather than time, so that its own stop or suspend is not taken for the other's silence.
func (s *Session) watch() {
	defer s.Close()
	for silent := 0; silent < silentPings; silent++ {
		go func() { _, _ = s.mux.Ping() }()
		select {
		case <-time.After(pingPause):
		case <-s.Done():
			return
		}
		if s.pipe.heard.Swap(false) {
			silent = -1
		}
	}
}

// Greet is a link's first operation. It fails if the relay cannot serve.
func (s *Session) Greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, openingPatience)
	defer cancel()
	conn, err := s.Open()
	if err != nil {
		return err
	}
	theirs, err := Ask(ctx, conn, Hello, "", Version)
	if err == nil && theirs != Version {
		err = fmt.Errorf("the shepherd there speaks protocol %d, and this one %d; install the same version on both", theirs, Version)
	}
	return err
}

// Done closes when the link is down.
func (s *Session) Done() <-chan struct{} { return s.mux.CloseChan() }

// Close ends every stream, and closes the pipe.
func (s *Session) Close() { _ = s.mux.Close() }

// Open begins a stream.
func (s *Session) Open() (net.Conn, error) {
	stream, err := s.mux.Open()
	if err != nil {
		return nil, errors.Join(ErrBroken, err)
	}
	return stream, nil
}

// Accept returns the next stream that the other end has begun.
func (s *Session) Accept() (net.Conn, error) { return s.mux.Accept() }
