package tasks

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func (w *world) serviceCommands() map[string]func(*rapid.T) error {
	commands := w.commands()
	after := func(t *rapid.T) []string { return pick(t, [][]string{nil, {pick(t, testNames)}}) }
	commands["service"] = func(t *rapid.T) error {
		service := &Service{Restart: pick(t, []string{"", "no", "always"}), Probed: coin(t), After: after(t)}
		return refusal(w.Spawn(w.now, w.anyone(t), ChildSpec{Name: pick(t, testNames), Service: service}))
	}
	commands["ready"] = func(t *rapid.T) error {
		w.MarkReady(w.now, w.running(t).ID)
		return nil
	}
	commands["restart a child"] = func(t *rapid.T) error {
		return refusal(w.Rerun(w.now, w.anyone(t), RerunSpec{Restart: []string{w.anyChild(t).ID, w.anyChild(t).ID}[:pick(t, []int{1, 1, 2})]}))
	}
	commands["retried task"] = func(t *rapid.T) error {
		spec := w.taskSpec(t)
		spec.Retries, spec.Delay, spec.After = pick(t, []int{0, 1, 2}), pick(t, []time.Duration{0, 0, time.Minute}), after(t)
		if rarely(t) {
			return refusal(w.Delegate(w.now, w.anyone(t), pick(t, w.live).ID, spec))
		}
		spec.AtLaunch, spec.ByExit = true, true
		return refusal(w.Run(w.now, w.anyone(t), ChildSpec{Name: pick(t, append(testNames, ""))}, spec))
	}
	commands["close any"] = func(t *rapid.T) error {
		c := w.Child(w.anyChild(t).ID)
		return w.Close(w.now, Caller{Herd: c.Herd, Party: Person}, []*Child{c})
	}
	return commands
}

func TestRulesHoldWithServicesAndRetries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		explore(t, (*world).serviceCommands, "start", "start", "exit", "exit", "service", "retried task", "tick")
	})
}

func (s *scene) service(name string, service Service) {
	must(s.Spawn(s.now, person, ChildSpec{Name: name, Service: &service}))
	s.startAdmitted()
}

func (s *scene) startAdmitted() {
	for _, c := range slices.Clone(s.live) {
		if c.Admitted && !c.Started {
			s.Observe(s.now, c.ID, 1, Report{})
		}
	}
}

func (s *scene) bearer(name string) *Child { return s.LookUpChild(person.Herd, name) }

func (s *scene) exit(name string, code int) { s.Exited(s.now, s.bearer(name).ID, Exit{Code: code}) }

// awaitRestart lets time pass until a child runs again, and returns how much did.
func (s *scene) awaitRestart(name string) time.Duration {
	began := s.now
	for !s.bearer(name).Started && s.now.Sub(began) < time.Hour {
		s.pass(100 * time.Millisecond)
		s.startAdmitted()
	}
	return s.now.Sub(began)
}

func TestACrashingServicePausesLongerAndIsGivenUpWithOneNotice(t *testing.T) {
	s := newScene()
	s.service("web", Service{})
	var pauses []time.Duration
	for s.exit("web", 1); !s.bearer("web").Ended(); s.exit("web", 1) {
		if !s.bearer("web").Down() || len(s.Unread(person)) > 0 {
			t.Fatalf("in a pause: %+v, %v", s.bearer("web").Service, s.Unread(person))
		}
		pauses = append(pauses, s.awaitRestart("web"))
	}
	if want := []time.Duration{time.Second / 2, time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses were %v", pauses)
	}
	if s.pass(time.Hour); !s.bearer("web").Down() || len(s.Unread(person)) != 1 || s.told(person, "given up after 5") != 1 {
		t.Errorf("at the end: %+v, %v", s.bearer("web").Service, s.Unread(person))
	}
}

func TestOnlyAServiceThatWasReadyForAWhileIsForgiven(t *testing.T) {
	s := newScene()
	s.service("steady", Service{})
	s.service("never", Service{Probed: true})
	for range 20 {
		s.pass(time.Minute)
		s.startAdmitted()
		s.pass(steadyAfter)
		s.exit("steady", 1)
		s.exit("never", 1)
	}
	if steady, never := s.bearer("steady"), s.bearer("never"); steady.Ended() || steady.Service.Restarts != 20 || !never.Ended() {
		t.Errorf("%+v and %+v", steady.Service, never.Service)
	}
}

func TestRestartPolicies(t *testing.T) {
	for _, c := range []struct {
		policy string
		exit   Exit
		again  bool
	}{
		{"", Exit{Code: 1}, true}, {"", Exit{}, false}, {"no", Exit{Code: 1}, false},
		{"always", Exit{}, true}, {"always", Exit{Lost: true}, false},
	} {
		s := newScene()
		s.service("web", Service{Restart: c.policy})
		s.Exited(s.now, s.bearer("web").ID, c.exit)
		if web := s.bearer("web"); web.Ended() == c.again || !web.Down() || (s.told(person, "web is down") == 0) != c.again {
			t.Errorf("%+v: %+v", c, web.Service)
		}
	}
}

func TestServicesThatWouldWaitForEachOtherAreRefused(t *testing.T) {
	s := newScene()
	s.service("db", Service{})
	s.service("web", Service{After: []string{"db"}})
	_ = s.Close(s.now, person, []*Child{s.bearer("db")})
	s.exit("db", 0)
	if _, err := s.Spawn(s.now, person, ChildSpec{Name: "db", Service: &Service{After: []string{"web"}}}); err == nil {
		t.Error("the cycle was accepted")
	}
}

func TestARetriedTaskHoldsItsDependantsAndItsNotice(t *testing.T) {
	s := newScene()
	flaky := s.run(person, ChildSpec{Name: "flaky"}, TaskSpec{ByExit: true, Retries: 2})
	next := s.run(person, ChildSpec{Name: "next"}, TaskSpec{After: []string{"flaky"}})
	for _, pause := range []time.Duration{time.Second, 2 * time.Second} {
		s.exit("flaky", 1)
		if took := s.awaitRestart("flaky"); took != pause || flaky.State != Running || next.State != Queued || len(s.Unread(person)) > 0 {
			t.Fatalf("after %s: %s and %s, %v", took, flaky.State, next.State, s.Unread(person))
		}
	}
	if s.exit("flaky", 1); flaky.State != Failed || next.State != Blocked || s.bearer("flaky").MayRunAgain() {
		t.Errorf("at the end: %s and %s", flaky.State, next.State)
	}
}

func TestAChildCannotTakeTheNameOfAnothersServiceThatIsDown(t *testing.T) {
	s := newScene()
	s.service("web", Service{Restart: "no"})
	s.service("other", Service{})
	s.exit("web", 1)
	web := s.bearer("web")
	if _, err := s.Spawn(s.now, as(s.bearer("other")), ChildSpec{Name: "web"}); err == nil || !web.Down() || !web.MayRunAgain() {
		t.Errorf("a child got %v, and left %+v", err, web.Service)
	}
	if _, err := s.Spawn(s.now, person, ChildSpec{Name: "web"}); err != nil {
		t.Errorf("the person got %v", err)
	}
}

func TestATaskDoesNotStartAServiceEarly(t *testing.T) {
	s := newScene()
	s.service("db", Service{Probed: true})
	s.service("web", Service{After: []string{"db"}})
	task := must(s.Delegate(s.now, person, "web", TaskSpec{Text: "work"}))
	if s.bearer("web").Admitted || s.Hold(task) != "it starts once db is ready" {
		t.Fatalf("before db is ready, the task is %s: %q", task.State, s.Hold(task))
	}
	if s.MarkReady(s.now, s.bearer("db").ID); task.State != Created {
		t.Fatalf("once db is ready, the task is %s", task.State)
	}
	s.startAdmitted()
	s.exit("web", 1)
	task = must(s.Delegate(s.now, person, "web", TaskSpec{Text: "work"}))
	if s.bearer("web").Admitted {
		t.Fatal("the pause was cut short")
	}
	if s.awaitRestart("web"); task.State != Created {
		t.Errorf("after the pause, the task is %s", task.State)
	}
}

func TestCancellingATaskDoesNotCloseAChildThatIsRestarting(t *testing.T) {
	s := newScene()
	old := must(s.Spawn(s.now, person, ChildSpec{Name: "worker"}))
	s.startAdmitted()
	first := must(s.Delegate(s.now, person, "worker", TaskSpec{Text: "first"}))
	second := must(s.Delegate(s.now, person, "worker", TaskSpec{Text: "second"}))
	must(s.Rerun(s.now, person, RerunSpec{Restart: []string{"worker"}}))
	must(s.Cancel(s.now, person, []string{first.ID}))
	if s.Exited(s.now, old.ID, Exit{}); s.bearer("worker").Ended() || second.State != Created {
		t.Errorf("the worker is %s, and its other task %s", s.bearer("worker").State, second.State)
	}
}

func TestATaskThatIsClosedAsItFinishesIsNotRetried(t *testing.T) {
	s := newScene()
	s.AwaitInspections()
	task := s.run(person, ChildSpec{Name: "flaky"}, TaskSpec{ByExit: true, Retries: 2})
	s.bearer("flaky").Worktree = &Worktree{}
	s.exit("flaky", 1)
	_ = s.Close(s.now, person, []*Child{s.bearer("flaky")})
	if s.Finish(s.now, task.ID); !task.State.Settled() {
		t.Errorf("the task is %s", task.State)
	}
}
