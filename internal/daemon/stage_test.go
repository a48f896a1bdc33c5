package daemon

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/pane"
	"shepherd/tasks"
)

// patience bounds every wait. It is reached only by a test that fails.
const patience = time.Minute

// stage is a daemon with a real store, on a fake host.
type stage struct {
	*daemon
	t    *testing.T
	ctx  context.Context
	home home.Home
	host *fakeHost
	// as is the id of the child that calls, if one does.
	as        string
	sandboxed bool
	simulated bool
	// request, if set, changes each before it is sent.
	request func(*wire.Request)
	stop    func()
}

// newStage runs in real time, and listens at its socket.
func newStage(t *testing.T) *stage {
	t.Parallel()
	return setStage(t, false)
}

// simulate runs a test in a synctest bubble, with no socket. Time passes only
// while everything waits, so a test can see that something does not happen.
func simulate(t *testing.T, test func(s *stage)) {
	t.Parallel()
	simulateAlone(t, test)
}

// simulateAlone is for a test that starts processes. Each has a copy of every
// descriptor for a moment, which would keep the store of another test locked.
func simulateAlone(t *testing.T, test func(s *stage)) {
	synctest.Test(t, func(t *testing.T) { test(setStage(t, true)) })
}

// simulateEach runs a simulation for each case.
func simulateEach[C any](t *testing.T, cases map[string]C, test func(s *stage, c C)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { simulate(t, func(s *stage) { test(s, c) }) })
	}
}

func setStage(t *testing.T, simulated bool) *stage {
	s := &stage{t: t, home: home.Home(t.TempDir()), host: newFakeHost(), simulated: simulated}
	s.start()
	t.Cleanup(func() { s.stop() })
	return s
}

func (s *stage) start() {
	l, err := openLedger(s.home.Store())
	s.check(err)
	s.daemon = assemble(s.home, s.host, l, nil)
	limit := patience
	if s.simulated {
		limit = time.Hour
	}
	// It has no deadline, which would make each wait count as one with a timeout.
	running, stop := context.WithCancel(s.t.Context())
	impatience := time.AfterFunc(limit, stop)
	s.ctx = running
	listener, err := s.daemon.start(running)
	s.check(err)
	if s.simulated {
		_ = listener.Close()
	}
	s.stop = sync.OnceFunc(func() {
		stop()
		impatience.Stop()
		_ = listener.Close()
		if s.simulated {
			s.endGoroutines()
		}
		// A crash stores nothing more.
		l.mu.Lock()
		s.check(l.store.Close())
	})
}

// downtime is how long a simulated crash takes: longer than any of the daemon's own waits.
const downtime = 3 * jobLimit

// endGoroutines leaves nothing of a simulated daemon running, as a bubble demands.
func (s *stage) endGoroutines() {
	s.host.change(func() { s.host.cutOff = true })
	s.pass(downtime)
	s.ledger.withLock(func() {
		for _, b := range s.publisher.bars {
			s.publisher.removeBar(b.Bar)
		}
		for _, server := range s.supervisor.windows.servers {
			clear(server.panes)
		}
		s.lifetime.idle.Stop()
	})
	s.host.change(func() { s.host.cutOff = false })
}

// pass lets simulated time go by, and returns once everything waits.
func (*stage) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle returns once everything in a simulation waits.
func (s *stage) settle() { s.pass(0) }

// change alters the fake host, and lets the daemon take that in.
func (s *stage) change(do func()) {
	s.host.change(do)
	s.settle()
}

// damage spoils the stored records that have the word "precious". One that is in memory is not read again.
func (s *stage) damage() {
	s.ledger.withLock(func() {
		whole, err := os.ReadFile(s.home.Store())
		s.check(err)
		file, err := os.OpenFile(s.home.Store(), os.O_WRONLY, 0)
		s.check(err)
		_, err = file.Write(bytes.ReplaceAll(whole, []byte("precious"), []byte("specious")))
		s.check(errors.Join(err, file.Close()))
	})
}

// refuseWrites makes every commit fail.
func (s *stage) refuseWrites() (mend func()) {
	s.check(os.Rename(s.home.Store(), s.home.Store()+".away"))
	mend = func() { _ = os.Rename(s.home.Store()+".away", s.home.Store()) }
	s.t.Cleanup(mend)
	return mend
}

func (s *stage) crash() {
	s.stop()
	s.start()
}

func (s *stage) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func equal[T comparable](s *stage, got, want T) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s *stage) by(child string) *stage {
	other := *s
	other.as = child
	return &other
}

func (s *stage) with(change func(*wire.Request)) *stage {
	other := *s
	other.request = change
	return &other
}

func (s *stage) inHerd(herd string) *stage {
	return s.with(func(r *wire.Request) { r.Herd, r.HerdChosen = herd, true })
}

func (s *stage) asOwner(name string) *stage { return s.with(func(r *wire.Request) { r.Owner = name }) }

// repeating gives every request the same id.
func (s *stage) repeating() *stage { return s.with(func(r *wire.Request) { r.ID = "same" }) }

func (s *stage) fromSandbox() *stage {
	other := *s
	other.sandboxed = true
	return &other
}

func requestOf[Q, A any](s *stage, op wire.Op[Q, A], question Q) wire.Request {
	request := wire.Request{Version: wire.Version, ID: rand.Text(), Op: op.Name, Herd: defaultHerd}
	if request.Body, _ = json.Marshal(question); s.request != nil {
		s.request(&request)
	}
	return request
}

func decode(response wire.Response, answer any) error {
	if response.Error != nil {
		return response.Error
	}
	return json.Unmarshal(response.Body, answer)
}

// try makes a call, and leaves at once.
func try[Q, A any](s *stage, op wire.Op[Q, A], question Q) (answer A, err error) {
	gone, c := make(chan struct{}), newCall(s.ctx)
	close(gone)
	c.sandboxed = s.sandboxed
	s.server.serve(c, gone, s.as, requestOf(s, op, question), func(response wire.Response) { err = decode(response, &answer) })
	return answer, err
}

// openCall is a call in a simulation, whose caller stays until it hangs up.
type openCall[A any] struct {
	s        *stage
	hangUp   func()
	answered atomic.Bool
	body     A
	err      error
}

// open makes a call, and returns once it is answered or has to wait.
func open[Q, A any](s *stage, op wire.Op[Q, A], question Q) *openCall[A] {
	ctx, cancel := context.WithCancel(s.ctx)
	c := &openCall[A]{s: s, hangUp: func() {
		cancel()
		s.settle()
	}}
	go s.server.serve(newCall(ctx), ctx.Done(), s.as, requestOf(s, op, question), func(response wire.Response) {
		c.err = decode(response, &c.body)
		c.answered.Store(true)
	})
	s.settle()
	return c
}

func (c *openCall[A]) stillWaits() {
	c.s.t.Helper()
	if c.s.settle(); c.answered.Load() {
		c.s.t.Fatalf("the call did not wait: %+v, %v", c.body, c.err)
	}
}

// answer must be there without any more time passing.
func (c *openCall[A]) answer() A {
	c.s.t.Helper()
	if c.s.settle(); !c.answered.Load() {
		c.s.t.Fatal("the call still waits")
	}
	c.s.check(c.err)
	return c.body
}

func (c *openCall[A]) failsWith(words string) {
	c.s.t.Helper()
	if c.s.settle(); c.err == nil || !strings.Contains(c.err.Error(), words) {
		c.s.t.Fatalf("the call gave %v, not a failure with %q", c.err, words)
	}
}

// leaveInOutbox puts a call where the daemon finds it only when it looks.
func leaveInOutbox[Q, A any](s *stage, child *fakeChild, op wire.Op[Q, A], question Q) {
	request, _ := json.Marshal(requestOf(s, op, question))
	s.host.change(func() {
		child.outbox = append(child.outbox, mailbox.Call{Request: request, Answer: func([]byte) {}, Yield: func() {}})
	})
}

// connect stands for a caller at the socket whose request has not been read yet.
func (s *stage) connect() { s.server.unheard.Store(make(chan struct{}), true) }

func do[Q, A any](s *stage, op wire.Op[Q, A], question Q) A {
	s.t.Helper()
	answer, err := try(s, op, question)
	s.check(err)
	return answer
}

func refused[Q, A any](s *stage, op wire.Op[Q, A], question Q, words string) {
	s.t.Helper()
	if _, err := try(s, op, question); err == nil || !strings.Contains(err.Error(), words) {
		s.t.Fatalf("%s gave %v, not a refusal with %q", op.Name, err, words)
	}
}

// begin makes a call in the background.
func begin[Q, A any](s *stage, op wire.Op[Q, A], question Q) <-chan error {
	over := make(chan error, 1)
	go func() {
		_, err := try(s, op, question)
		over <- err
	}()
	return over
}

func refs(names ...string) wire.Refs           { return wire.Refs{Refs: names} }
func selection(names ...string) wire.Selection { return wire.Selection{Refs: names} }
func again(names ...string) wire.RerunRequest {
	return wire.RerunRequest{Selection: selection(names...)}
}

type option func(*wire.LaunchRequest)

func lasting(q *wire.LaunchRequest)    { q.Task = nil }
func inWorktree(q *wire.LaunchRequest) { q.Plan.Worktree = &worktree.Worktree{} }
func typed(q *wire.LaunchRequest)      { q.Child.Typed = true }

// agentWith makes the child an agent whose harness has this way to take mail.
func agentWith(channel harness.Channel) option {
	return func(q *wire.LaunchRequest) {
		for _, name := range harness.Names() {
			if name.Channel() == channel {
				q.Child.Harness, q.Child.Typed = string(name), true
			}
		}
		if q.Task != nil {
			q.Task.ByExit = false
		}
	}
}

var agent = agentWith(harness.HookChannel)

func limited(limits wire.Limits) option { return func(q *wire.LaunchRequest) { q.Limits = limits } }
func after(tasks ...string) option      { return func(q *wire.LaunchRequest) { q.Task.After = tasks } }
func in(dir string) option              { return func(q *wire.LaunchRequest) { q.Plan.Dir = dir } }
func within(timeout time.Duration) option {
	return func(q *wire.LaunchRequest) { q.Task.Timeout = timeout }
}

func launchOf(name string, options ...option) wire.LaunchRequest {
	q := wire.LaunchRequest{
		Child: tasks.ChildSpec{Name: name}, Task: &tasks.TaskSpec{Text: "work", ByExit: true, AtLaunch: true},
		Plan: launch.Plan{Request: launch.Request{Dir: "/work"}},
	}
	for _, change := range options {
		change(&q)
	}
	return q
}

// run returns the child's holder.
func (s *stage) run(name string, options ...option) *fakeChild {
	s.t.Helper()
	return s.host.child(do(s, wire.Launch, launchOf(name, options...)).Child.ID)
}

// ran is run for a command that has exited, and whose task has settled.
func (s *stage) ran(name string, status int, options ...option) wire.Task {
	s.t.Helper()
	s.run(name, options...).exit(pane.Exit{Code: status})
	return s.wait(name)
}

func (s *stage) wait(ref string) wire.Task {
	s.t.Helper()
	return do(s, wire.Wait, wire.WaitRequest{Tasks: do(s, wire.Bind, refs(ref)).Refs, Patient: true}).Tasks[0]
}

func (s *stage) status(name string) wire.Child {
	s.t.Helper()
	return do(s, wire.Status, wire.Ref{Ref: name})
}

// until waits for a child to look so.
func (s *stage) until(name string, holds func(wire.Child) bool) {
	s.t.Helper()
	for version := uint64(0); !holds(s.status(name)); {
		version = do(s, wire.Watch, wire.WatchRequest{Version: version}).Version
	}
}

// called waits until the host has had a call.
func (s *stage) called(call string) {
	s.t.Helper()
	if !s.host.until(s.ctx, func() bool { return s.host.count(call) > 0 }) {
		s.t.Fatalf("the host never had %q", call)
	}
}

// tell has a child's holder report a state, in a simulation.
func (s *stage) tell(child *fakeChild, state pane.State) {
	child.report(state)
	s.settle()
}

// end has a child exit, in a simulation.
func (s *stage) end(child *fakeChild, status int) {
	child.exit(pane.Exit{Code: status})
	s.settle()
}

func letter(to, text string) tasks.Letter { return tasks.Letter{To: to, Text: text} }

func (s *stage) send(to, text string) wire.Message {
	s.t.Helper()
	return do(s, wire.Send, letter(to, text))
}

func waitFor(ids ...string) wire.WaitRequest { return wire.WaitRequest{Tasks: ids} }

var completed = tasks.Completion{State: tasks.Completed}

// take hands a lasting child a task.
func (s *stage) take(child *fakeChild, spec tasks.TaskSpec) wire.Task {
	s.t.Helper()
	spec.Text = "work"
	t := do(s, wire.Delegate, wire.DelegateRequest{Child: child.id, Task: spec})
	do(s.by(child.id), wire.Ack, refs(do(s.by(child.id), wire.Recv, wire.RecvRequest{}).ID))
	return t
}

// hungUp is a caller that has gone by the time that its request is read.
func (s *stage) hungUp() *stage {
	other := *s
	var leave context.CancelFunc
	other.ctx, leave = context.WithCancel(s.ctx)
	leave()
	return &other
}

// locked looks at a mutex, as a simulation stands still if anything waits for one.
func locked(mu *sync.Mutex) bool {
	if !mu.TryLock() {
		return true
	}
	mu.Unlock()
	return false
}
