package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/host"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

const (
	maxRequestID = 64
	// largeAnswer is the size after which the memory that made an answer goes back to the system.
	largeAnswer = 2 << 20
)

// server takes requests from the socket and the outboxes, settles who calls, and finds the handler.
type server struct {
	*ledger
	home     home.Home
	host     host.Host
	lifetime *lifetime
	routes   map[string]route
	// unheard has a channel for each connection that may yet bring a fact.
	unheard sync.Map
	blocked atomic.Int64
}

func newServer(l *ledger, h home.Home, on host.Host, life *lifetime, parts ...interface{ routes() []route }) *server {
	s := &server{ledger: l, home: h, host: on, lifetime: life, routes: map[string]route{}}
	for _, part := range parts {
		for _, r := range part.routes() {
			s.routes[r.name] = r
		}
	}
	return s
}

// call is one request in progress.
type call struct {
	// ctx ends when the caller has gone, or its time is up.
	ctx    context.Context
	id     string
	sentAt time.Time
	caller tasks.Caller
	// child says that the caller is one, and sandboxed that it came by the outbox.
	child, sandboxed bool
	// host is the one whose relay brought the call, if any.
	host string
	// heard says that no deadline need wait for this call any longer.
	heard func()
	// releases run under the lock once the caller has gone.
	releases []func()
	// last makes the daemon leave once it has answered.
	last bool
}

func newCall(ctx context.Context) *call { return &call{ctx: ctx, heard: func() {}} }

// herds are those that a look takes in.
func (c *call) herds(registry *tasks.Registry, scope wire.Scope) []string {
	if scope.AllHerds && !c.sandboxed {
		return registry.Herds()
	}
	return []string{c.caller.Herd}
}

func (s *server) serveOutbox(ctx context.Context, child string, posted mailbox.Call) {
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
	if s.routes[request.Op].traits.Has(wire.Blocks) {
		posted.Yield()
	}
	c := newCall(ctx)
	c.sandboxed = true
	s.withLock(func() {
		if self := s.registry.Child(child); self != nil {
			c.host = self.Host
		}
	})
	s.serve(c, ctx.Done(), child, request, func(response wire.Response) {
		deferred := c.host != "" && ctx.Err() != nil && slices.Contains([]string{wire.Done.Name, wire.Send.Name, wire.Reply.Name}, request.Op)
		if deferred && response.Error != nil {
			s.record(func(now time.Time) { s.registry.RefusedLate(now, child, request.Op, response.Error.Message) })
		}
		respond(response)
	})
}

// serve answers a request from either route, and returns once the caller has gone.
func (s *server) serve(c *call, gone <-chan struct{}, child string, request wire.Request, respond func(wire.Response)) {
	if !s.routes[request.Op].traits.Has(wire.BeatsDeadlines) {
		c.heard()
	}
	s.withLock(func() { s.lifetime.countCaller(1) })
	response := s.answer(c, child, request)
	large := len(response.Body) > largeAnswer
	c.heard()
	if respond(response); c.last {
		s.lifetime.leave()
	}
	<-gone
	s.withLock(func() {
		for _, release := range c.releases {
			release()
		}
		s.lifetime.countCaller(-1)
	})
	if large {
		go debug.FreeOSMemory()
	}
}

func (s *server) answer(c *call, child string, request wire.Request) (response wire.Response) {
	// A request is repeated until it is answered, so one that crashed a daemon would crash them all.
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%s: %v\n%s", request.Op, cause, debug.Stack())
			response = failure(fmt.Errorf("the daemon met a fault (%v); see %s", cause, s.home.Log()))
		}
	}()
	route, err := s.admit(c, child, request)
	if err != nil {
		return failure(err)
	}
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(c.ctx, request.Timeout)
		defer cancel()
	}
	body, err := route.handle(c, request.Body)
	if err != nil {
		return failure(err)
	}
	return wire.Response{Body: body}
}

// admit finds a request's handler, and settles who calls and whether they may use that route and herd.
func (s *server) admit(c *call, child string, request wire.Request) (route, error) {
	found, known := s.routes[request.Op]
	timeless := request.Op == wire.Ping.Name || request.Op == wire.Stop.Name
	switch {
	case request.Version < wire.Version && !timeless:
		return route{}, errors.New("this shepherd is older than the daemon; use the newer one, or run: shepherd daemon stop")
	case request.Version > wire.Version && !timeless, !known:
		return route{}, errOlderDaemon
	case c.host != "" && !found.traits.Has(wire.ByOutbox|wire.ByRelay):
		return route{}, errors.New("a child on another machine has only done, send, ask, reply, recv, inbox, sent, report, status and ls")
	case c.sandboxed && c.host == "" && !found.traits.Has(wire.ByOutbox):
		return route{}, errors.New("the socket is denied here, and the outbox takes only done, send, ask, reply, recv, inbox, sent, report, status and ls")
	case request.ID == "" || len(request.ID) > maxRequestID:
		return route{}, errors.New("the request has no usable id")
	case timeless:
		c.child = child != ""
		return found, nil
	}
	c.id, c.sentAt = request.ID+request.Op+child, request.SentAt
	return read(s.ledger, func() (route, error) {
		self := s.registry.Child(child)
		switch {
		case self == nil && child != "":
			return route{}, errors.New("this process belongs to a child that is not in the registry any more")
		case self == nil && request.Owner != "":
			c.caller = tasks.Caller{Herd: request.Herd, Party: tasks.Owner(request.Owner)}
			return found, tasks.CheckName(request.Owner)
		case self == nil:
			c.caller = tasks.Caller{Herd: request.Herd, Party: tasks.Person}
		case !request.HerdChosen || request.Herd == self.Herd:
			c.caller, c.child = addressOf(self), true
		case found.traits.Has(wire.Reads) && !c.sandboxed:
			c.caller, c.child = tasks.Caller{Herd: request.Herd, Party: self.ID}, true
		default:
			return route{}, fmt.Errorf("%s is in herd %s and cannot act in another", self.Name, self.Herd)
		}
		return found, nil
	})
}

func failure(err error) wire.Response {
	return wire.Response{Error: &wire.Error{Status: wire.StatusOf(err), Message: err.Error()}}
}
