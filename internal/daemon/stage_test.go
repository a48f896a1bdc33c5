package daemon

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"shepherd/internal/config/home"
	"shepherd/internal/git/worktree"
	"shepherd/internal/launch"
	"shepherd/internal/wire"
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
	as string
	// request, if set, changes each before it is sent.
	request func(*wire.Request)
	stop    func()
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s := &stage{t: t, ctx: ctx, home: home.Home(t.TempDir()), host: newFakeHost()}
	s.start()
	t.Cleanup(func() { s.stop() })
	return s
}

func (s *stage) start() {
	l, err := openLedger(s.home.Store())
	s.check(err)
	s.daemon = assemble(s.home, s.host, l, nil)
	running, stop := context.WithCancel(s.ctx)
	listener, err := s.daemon.start(running)
	s.check(err)
	s.stop = func() {
		stop()
		_ = listener.Close()
		// A crash stores nothing more.
		l.mu.Lock()
		s.check(l.store.Close())
	}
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

// try makes a call, and leaves at once.
func try[Q, A any](s *stage, op wire.Op[Q, A], question Q) (answer A, err error) {
	request := wire.Request{Version: wire.Version, ID: rand.Text(), Op: op.Name, Herd: defaultHerd}
	if request.Body, err = json.Marshal(question); s.request != nil {
		s.request(&request)
	}
	gone := make(chan struct{})
	close(gone)
	s.server.serve(newCall(s.ctx), gone, s.as, request, func(response wire.Response) {
		if response.Error != nil {
			err = response.Error
		} else {
			err = json.Unmarshal(response.Body, &answer)
		}
	})
	return answer, err
}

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

func after(tasks ...string) option { return func(q *wire.LaunchRequest) { q.Task.After = tasks } }
func in(dir string) option         { return func(q *wire.LaunchRequest) { q.Plan.Dir = dir } }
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

// called waits until the host has had a call so many times.
func (s *stage) called(call string, times int) {
	s.t.Helper()
	if !s.host.until(s.ctx, func() bool { return s.host.count(call) >= times }) {
		s.t.Fatalf("the host never had %q %d times", call, times)
	}
}

// take hands a lasting child a task.
func (s *stage) take(child *fakeChild, spec tasks.TaskSpec) wire.Task {
	s.t.Helper()
	spec.Text = "work"
	t := do(s, wire.Delegate, wire.DelegateRequest{Child: child.id, Task: spec})
	do(s.by(child.id), wire.Ack, refs(do(s.by(child.id), wire.Recv, wire.RecvRequest{}).ID))
	return t
}
