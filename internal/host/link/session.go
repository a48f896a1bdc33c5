// Package link is the protocol between a daemon and the relay on another machine: many streams over
// one pipe, each of which carries one operation. Neither end takes the other's word for a size.
package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

const (
	// Both ends ping, and each gives up after this many pings' time with nothing heard.
	pingPause, silentPings = time.Second, 8
	// window lets one stream fill a link with a long round trip.
	window = 2 << 20
)

// Session is one end of a link.
type Session struct {
	mux  *yamux.Session
	pipe *listened
}

// NewDaemonEnd takes over a pipe to a relay.
func NewDaemonEnd(pipe io.ReadWriteCloser) *Session {
	return newSession(pipe, yamux.Client, maxBuffered)
}

// NewRelayEnd takes over a pipe to a daemon.
func NewRelayEnd(pipe io.ReadWriteCloser) *Session {
	return newSession(pipe, yamux.Server, math.MaxInt64)
}

func newSession(pipe io.ReadWriteCloser, begin func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), room int64) *Session {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.LogOutput, config.MaxStreamWindowSize = false, io.Discard, window
	config.ConnectionWriteTimeout, config.StreamOpenTimeout, config.StreamCloseTimeout = time.Hour, 0, time.Minute
	s := &Session{pipe: listenTo(pipe, room)}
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
