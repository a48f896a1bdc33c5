package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	// requestPatience is how long a connection may take to send its request.
	requestPatience = time.Minute
	maxRequestID    = 64
)

// call is one request in progress.
type call struct {
	// ctx ends when the caller has gone, or its time is up.
	ctx    context.Context
	id     string
	caller tasks.Caller
	// child says that the caller is one, and sandboxed that it came by the outbox.
	child, sandboxed bool
	// releases run under the lock once the caller has gone.
	releases []func()
	// last makes the daemon leave once it has answered.
	last bool
}

func (d *daemon) accept(listener *socket.Listener) {
	for {
		conn, pid, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			log.Print(err)
			time.Sleep(retryPause)
			continue
		}
		go d.serveConn(conn, pid)
	}
}

func (d *daemon) serveConn(conn *net.UnixConn, pid int) {
	ctx, callerGone := context.WithCancel(context.Background())
	defer callerGone()
	child := d.childAbove(pid)
	var request wire.Request
	_ = conn.SetReadDeadline(time.Now().Add(requestPatience))
	limited := &io.LimitedReader{R: conn, N: wire.MaxRequest}
	err := json.NewDecoder(limited).Decode(&request)
	if limited.N == 0 {
		err = fmt.Errorf("a request may have %d MiB at most", wire.MaxRequest>>20)
	}
	_ = conn.SetReadDeadline(time.Time{})
	if err != nil {
		_ = failure(fmt.Errorf("unreadable request: %w", err)).Send(conn)
		_ = conn.Close()
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		callerGone()
		_ = conn.Close()
	}()
	d.serve(&call{ctx: ctx}, cmp.Or(child, request.Child), request, func(response wire.Response) { _ = response.Send(conn) })
}

// childAbove is the id of this home's child that a process descends from, if any.
func (d *daemon) childAbove(pid int) string {
	dir, ok := pane.HolderOf(pid)
	if !ok {
		return ""
	}
	id := filepath.Base(dir)
	theirs, theirErr := os.Stat(dir)
	ours, ourErr := os.Stat(d.home.Child(id))
	if theirErr != nil || ourErr != nil || !os.SameFile(theirs, ours) {
		return ""
	}
	return id
}

func (d *daemon) serveOutbox(ctx context.Context, posted mailbox.Call) {
	respond := func(response wire.Response) {
		if data, err := json.Marshal(response); err == nil {
			posted.Answer(data)
		}
	}
	var request wire.Request
	if posted.Err == nil {
		posted.Err = json.Unmarshal(posted.Request, &request)
	}
	if posted.Err != nil {
		respond(failure(fmt.Errorf("unreadable request: %w", posted.Err)))
		return
	}
	if route, ok := routeOf(request.Op); ok && route.traits.Has(wire.Blocks) {
		posted.Yield()
	}
	d.serve(&call{ctx: ctx, sandboxed: true}, filepath.Base(filepath.Dir(posted.Outbox)), request, respond)
}

// serve answers a request from either route, and returns once the caller has gone.
func (d *daemon) serve(c *call, child string, request wire.Request, respond func(wire.Response)) {
	gone := c.ctx.Done()
	d.locked(func() { d.callers++ })
	respond(d.answer(c, child, request))
	if c.last {
		d.locked(d.leave)
	}
	<-gone
	d.locked(func() {
		for _, release := range c.releases {
			release()
		}
		d.callers--
		d.wake(callerLeft)
		d.setIdleTimer()
	})
}

// AnswerUnused answers, as its daemon would, a request to a home that has never been used.
func AnswerUnused(h home.Home, request wire.Request) wire.Response {
	return newDaemon(h, tasks.Records{}).answer(&call{ctx: context.Background()}, "", request)
}

func (d *daemon) answer(c *call, child string, request wire.Request) (response wire.Response) {
	// A request is repeated until it is answered, so one that crashed a daemon would crash them all.
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%s: %v\n%s", request.Op, cause, debug.Stack())
			if response = failure(fmt.Errorf("the daemon met a fault (%v); see %s", cause, d.home.Log())); d.store != nil {
				d.locked(d.revert)
			}
		}
	}()
	route, err := d.admit(c, child, request)
	if err != nil {
		return failure(err)
	}
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(c.ctx, request.Timeout)
		defer cancel()
	}
	body, err := route.handle(d, c, request.Body)
	if err != nil {
		return failure(err)
	}
	return wire.Response{Body: body}
}

var errOlderDaemon = errors.New("the daemon is older than this shepherd; replace it, with no harm to the children, by: shepherd daemon stop")

// admit finds a request's handler, and settles who calls and whether they may.
func (d *daemon) admit(c *call, child string, request wire.Request) (route, error) {
	found, known := routeOf(request.Op)
	timeless := request.Op == wire.Ping.Name || request.Op == wire.Stop.Name
	switch {
	case request.Version < wire.Version && !timeless:
		return route{}, errors.New("this shepherd is older than the daemon; use the newer one, or run: shepherd daemon stop")
	case request.Version > wire.Version && !timeless, !known:
		return route{}, errOlderDaemon
	case c.sandboxed && !found.traits.Has(wire.ByOutbox):
		return route{}, errors.New("the socket is denied here, and the outbox takes only done, send, ask, reply, recv, inbox, sent, report, status and ls")
	case request.ID == "" || len(request.ID) > maxRequestID:
		return route{}, errors.New("the request has no usable id")
	case timeless:
		c.child = child != ""
		return found, nil
	}
	c.id = request.ID + request.Op + child
	d.mu.Lock()
	defer d.mu.Unlock()
	self := d.registry.Child(child)
	switch {
	case self == nil && child != "":
		return route{}, errors.New("this process belongs to a child that is not in the registry any more")
	case self == nil && request.Owner != "":
		c.caller = tasks.Caller{Herd: request.Herd, Party: tasks.Owner(request.Owner)}
		return found, tasks.CheckName(request.Owner)
	case self == nil:
		c.caller = tasks.Caller{Herd: request.Herd, Party: tasks.Person}
	case !request.HerdChosen || request.Herd == self.Herd:
		c.caller, c.child = tasks.Caller{Herd: self.Herd, Party: self.ID}, true
	case found.traits.Has(wire.Reads) && !c.sandboxed:
		c.caller, c.child = tasks.Caller{Herd: request.Herd, Party: self.ID}, true
	default:
		return route{}, fmt.Errorf("%s is in herd %s and cannot act in another", self.Name, self.Herd)
	}
	return found, nil
}

func failure(err error) wire.Response {
	return wire.Response{Error: &wire.Error{Status: wire.StatusOf(err), Message: err.Error()}}
}

type route struct {
	name   string
	traits wire.Traits
	handle func(*daemon, *call, json.RawMessage) (json.RawMessage, error)
}

func on[Q, A any](op wire.Op[Q, A], handler func(*daemon, *call, Q) (A, error)) route {
	return route{op.Name, op.Traits, func(d *daemon, c *call, body json.RawMessage) (json.RawMessage, error) {
		var question Q
		decoder := json.NewDecoder(bytes.NewReader(body))
		// A field that was dropped in silence would be a flag that was.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&question); err != nil && strings.Contains(err.Error(), "unknown field") {
			return nil, fmt.Errorf("%w (%w)", errOlderDaemon, err)
		} else if err != nil {
			return nil, fmt.Errorf("unreadable request: %w", err)
		}
		answer, err := handler(d, c, question)
		if err != nil {
			return nil, err
		}
		return json.Marshal(answer)
	}}
}
