package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"syscall"
	"time"

	"shepherd/internal/sys/socket"
	"shepherd/internal/sys/system"
	"shepherd/internal/wire"
)

// requestPatience is how long a connection may take to send its request.
const requestPatience = time.Minute

// capacity is how many children may run, and how many calls may block, within
// the limit on open files. A child takes two descriptors, and a call one.
var capacity = sync.OnceValue(func() int {
	const ownUse = 28
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return max(int(min(limit.Cur, 1<<20))-ownUse, 3) / 3
})

func (s *server) accept(listener *socket.Listener) {
	for {
		conn, pid, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			log.Print(err)
			time.Sleep(retryPause / 10)
			continue
		}
		heard := make(chan struct{})
		s.unheard.Store(heard, true)
		go s.serveConn(conn, pid, sync.OnceFunc(func() {
			s.unheard.Delete(heard)
			close(heard)
		}))
	}
}

func (s *server) serveConn(conn *net.UnixConn, pid int, heard func()) {
	defer heard()
	ctx, callerGone := context.WithCancel(context.Background())
	defer callerGone()
	child := s.host.ChildAbove(pid)
	request, err := readRequest(conn)
	if err != nil {
		_ = failure(fmt.Errorf("unreadable request: %w", err)).Send(conn)
		_ = conn.Close()
		return
	}
	if system.LikeMacOS && pid == 0 && request.Child == "" {
		_ = conn.Close() // macOS does not say who has hung up, so it may have been a child
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		callerGone()
		_ = conn.Close()
	}()
	c, respond := &call{ctx: ctx, heard: heard}, func(response wire.Response) { _ = response.Send(conn) }
	if s.routes[request.Op].traits.Has(wire.Blocks) {
		defer s.blocked.Add(-1)
		if s.blocked.Add(1) > int64(capacity()) {
			// There is no room to wait here. Unless the answer is ready, the caller is hung up on, and asks again.
			var giveUp context.CancelFunc
			c.ctx, giveUp = context.WithCancel(ctx)
			giveUp()
			respond = func(response wire.Response) {
				if response.Error != nil && response.Error.Message == context.Canceled.Error() {
					_ = conn.Close()
				}
				_ = response.Send(conn)
			}
		}
	}
	s.serve(c, ctx.Done(), cmp.Or(child, request.Child), request, respond)
}

func readRequest(conn net.Conn) (request wire.Request, err error) {
	_ = conn.SetReadDeadline(time.Now().Add(requestPatience))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	limited := &io.LimitedReader{R: conn, N: wire.MaxRequest}
	if err = json.NewDecoder(limited).Decode(&request); limited.N == 0 {
		err = fmt.Errorf("a request may have %d MiB at most", wire.MaxRequest>>20)
	}
	return request, err
}

// hearCallers returns once each caller that has connected so far has been heard. They are
// accepted in order, so the answer to a connection of its own shows that all were.
func (s *server) hearCallers() {
	ctx, cancel := withPatience(context.Background(), linkLimit)
	defer cancel()
	if conn, err := socket.Dial(s.home.Socket()); err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		_ = conn.CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
	}
	s.unheard.Range(func(heard, _ any) bool {
		// One that stays silent holds things up only once.
		defer s.unheard.Delete(heard)
		return closedBefore(ctx, heard.(chan struct{}))
	})
}
