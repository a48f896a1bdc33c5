package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"shepherd/internal/host/link"
	"shepherd/internal/wire"
	"shepherd/mailbox"
)

// maxOpenCalls bounds those of one host. Further ones wait their turn.
const maxOpenCalls = 4096

// maxOpenBytes bounds their requests and answers together. The relay brings a call again that found no room.
const maxOpenBytes = 8 * link.MaxFrame

func (c child) hear(ctx context.Context) error {
	c.fleet.setHeard(c.id, c.fleet.connection(c.Dest))
	_, err := ask(ctx, c, link.Hear, link.None{})
	return err
}

// Hear leaves a cut to the child's follower, which hears it again.
func (c child) Hear() { _ = c.hear(context.Background()) }

// Drain is the last thing before a child's end is recorded.
func (c child) Drain() {
	c.fleet.followed.Delete(c.id)
	if !c.wasSent() {
		return
	}
	c.fleet.setHeard(c.id, c.fleet.connection(c.Dest))
	defer c.fleet.setHeard(c.id, nil)
	_ = c.stayingCutOff(context.Background(), func() error {
		_, err := ask(context.Background(), c, link.Drain, link.None{})
		return err
	})
	c.fetchSoon()
}

func (f *Fleet) setHeard(id string, on *connection) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.heard[id] = on; on == nil {
		delete(f.heard, id)
	}
}

// takeCalls serves the streams that a relay begins, until the link is down.
func (f *Fleet) takeCalls(from *connection, session *link.Session) {
	routes := []link.Route{link.OnStream(link.Call, func(s *link.Stream, id string, posted link.Posted) error {
		f.mu.Lock()
		isTheirs := f.heard[id] == from
		f.mu.Unlock()
		if !isTheirs {
			return errors.New("that is no child of this host")
		}
		f.serveCall(s, id, posted)
		return nil
	})}
	var openBytes atomic.Int64
	for open := make(chan struct{}, maxOpenCalls); ; {
		open <- struct{}{}
		conn, err := session.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { <-open }()
			call := &meteredConn{Conn: conn, all: &openBytes}
			defer call.release()
			link.Serve(context.Background(), call, routes)
		}()
	}
}

// meteredConn counts its bytes among all until release, and breaks if those are too many.
type meteredConn struct {
	net.Conn
	all *atomic.Int64

	mu     sync.Mutex
	own    int64
	broken bool
}

func (m *meteredConn) take(n int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.broken {
		m.own += int64(n)
		m.broken = m.all.Add(int64(n)) > maxOpenBytes
	}
	return !m.broken
}

func (m *meteredConn) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.broken = true
	m.all.Add(-m.own)
}

func (m *meteredConn) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if !m.take(n) {
		return 0, link.ErrBroken
	}
	return n, err
}

func (m *meteredConn) Write(p []byte) (int, error) {
	if !m.take(len(p)) {
		_ = m.SetReadDeadline(time.Unix(1, 0)) // so that its caller counts as gone
		return 0, link.ErrBroken
	}
	return m.Conn.Write(p)
}

func (f *Fleet) serveCall(s *link.Stream, id string, posted link.Posted) {
	callerWaits, gone := context.WithCancel(context.Background())
	defer gone()
	if posted.Gone {
		gone()
	}
	go func() {
		defer gone()
		_, _ = link.Receive[link.None](s)
	}()
	call := mailbox.Call{
		Yield:  func() { _ = link.Send(s, link.Reply{}) },
		Answer: func(answer []byte) { answerWith(s, answer) },
	}
	call.Request, call.Err = byOurClock(posted)
	f.serveOutbox(callerWaits, id, call)
}

// answerWith must not leave a call unanswered, as the relay would bring it again for ever.
func answerWith(s *link.Stream, answer []byte) {
	if err := link.Send(s, link.Reply{Answer: answer}); err != nil && !errors.Is(err, link.ErrBroken) {
		refusal, _ := json.Marshal(wire.Response{Error: wire.Fail(wire.StatusRefused, "the answer cannot be sent: %v", err)})
		_ = link.Send(s, link.Reply{Answer: refusal})
	}
}

func byOurClock(posted link.Posted) ([]byte, error) {
	var request wire.Request
	if posted.Unreadable != "" {
		return nil, errors.New(posted.Unreadable)
	} else if len(posted.Request) > wire.MaxRequest {
		return nil, errors.New("it is too large")
	} else if err := json.Unmarshal(posted.Request, &request); err != nil {
		return nil, err
	}
	request.SentAt = time.Now().Add(-max(posted.Age, 0))
	return json.Marshal(request)
}
