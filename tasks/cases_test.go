package tasks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"shepherd/mailbox"
)

var person = Caller{Herd: "default", Party: Person}

// scene is a registry whose commands must succeed, and whose clock moves only when told.
type scene struct {
	*Registry
	now time.Time
}

func newScene() *scene { return &scene{Registry: New(Records{}), now: epoch} }

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *scene) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.Tick(s.now)
}

// run starts the task's child too, unless the queue holds it.
func (s *scene) run(parent Caller, child ChildSpec, spec TaskSpec) *Task {
	spec.Text, spec.AtLaunch = "work", true
	t := must(s.Run(s.now, parent, child, spec))
	if t.child.Admitted {
		s.Observe(s.now, t.Child, 1, Report{})
	}
	return t
}

func (s *scene) named(name string) *Task { return s.run(person, ChildSpec{Name: name}, TaskSpec{}) }

func (s *scene) ask(from *Task, to string, terms Terms) *mailbox.Message {
	return must(s.Ask(s.now, as(from.child), Letter{To: to, Text: "Which?"}, terms))
}

func (s *scene) told(party Caller, words string) (times int) {
	for _, m := range s.Unread(party) {
		if m.Kind == mailbox.Notice && strings.Contains(m.Text, words) {
			times++
		}
	}
	return times
}

func equal[V comparable](t *testing.T, got, want V) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestEachEpisodeGetsOneReminder(t *testing.T) {
	s := newScene()
	boss, _ := s.named("boss"), s.named("planner")
	scout := s.run(as(boss.child), ChildSpec{Name: "scout"}, TaskSpec{})
	terms := Terms{StaleAfter: 5 * time.Minute}
	first := s.ask(scout, "planner", terms)
	s.pass(4 * time.Minute)
	second := s.ask(scout, "planner", terms)
	must(s.Reply(s.now, person, Letter{To: first.ID, Text: "this"}))
	equal(t, s.told(person, "stale"), 0)

	// The second question carries the first one's episode on.
	s.pass(time.Minute)
	s.pass(24 * time.Hour)
	equal(t, s.told(person, "scout has waited 5m on planner"), 1)
	equal(t, s.told(as(boss.child), "stale"), 1)
	equal(t, scout.State, Waiting)

	must(s.Reply(s.now, person, Letter{To: second.ID, Text: "that"}))
	s.ask(scout, "planner", terms)
	equal(t, scout.Episode.Stale, false)
	s.pass(time.Hour)
	equal(t, s.told(person, "stale"), 2)
}

func TestNoReminderWhenStaleAfterIsZero(t *testing.T) {
	s := newScene()
	scout := s.named("scout")
	s.ask(scout, Person, Terms{})
	s.pass(1000 * time.Hour)
	equal(t, scout.Episode.Stale, false)
}

func TestTimeoutCountsFromLeavingTheQueue(t *testing.T) {
	s := newScene()
	first := s.named("first")
	second := s.run(person, ChildSpec{Name: "second"}, TaskSpec{After: []string{"first"}, Timeout: time.Minute})
	s.pass(time.Hour)
	must(s.Done(s.now, as(first.child), Completion{State: Completed}))
	s.pass(59 * time.Second)
	equal(t, second.State, Created)
	s.pass(time.Second)
	equal(t, second.State, TimedOut)
	equal(t, second.child.Closing, true)
}

func TestAJumpOfTheClockEndsNothing(t *testing.T) {
	s := newScene()
	scout := s.run(person, ChildSpec{Name: "scout"}, TaskSpec{Timeout: time.Hour})
	s.ask(scout, Person, Terms{Deadline: 30 * time.Minute, StaleAfter: time.Minute})
	s.Shift(8 * time.Hour)
	s.pass(8 * time.Hour)
	equal(t, scout.State, Waiting)
	equal(t, scout.Episode.Stale, false)
	s.pass(30 * time.Minute)
	equal(t, scout.State, Blocked)
}

func TestAWaitingTaskGivesUpItsPlace(t *testing.T) {
	s := newScene()
	s.Configure(s.now, Herd{Name: person.Herd, MaxRunning: 1})
	first, second, third := s.named("first"), s.named("second"), s.named("third")
	equal(t, second.State, Queued)
	question := s.ask(first, Person, Terms{})
	equal(t, [2]State{second.State, third.State}, [2]State{Created, Queued})
	must(s.Reply(s.now, person, Letter{To: question.ID, Text: "this"}))
	equal(t, [3]State{first.State, second.State, third.State}, [3]State{Running, Created, Queued})
}

func TestOutcomesShareANoticeUnlessCollected(t *testing.T) {
	s := newScene()
	for _, name := range []string{"seen", "one", "two"} {
		must(s.Done(s.now, as(s.named(name).child), Completion{State: Completed, Result: "SECRET"}))
	}
	s.Collect(s.now, person, []string{must(s.FindTask(person.Herd, "seen")).ID})
	s.pass(time.Second)
	equal(t, len(s.Unread(person)), 1)
	equal(t, s.told(person, "one completed")+s.told(person, "two completed"), 2)
	equal(t, s.told(person, "seen")+s.told(person, "SECRET"), 0)
}

func TestANoticeNamesFailuresFirst(t *testing.T) {
	s := newScene()
	for i := range maxNamed + 1 {
		must(s.Done(s.now, as(s.named(fmt.Sprint("good", i)).child), Completion{State: Completed}))
	}
	must(s.Done(s.now, as(s.named("bad").child), Completion{State: Failed}))
	s.pass(time.Second)
	equal(t, s.Unread(person)[0].Text[:len("bad failed")], "bad failed")
}

func TestBudgetSteersAndThenStops(t *testing.T) {
	s := newScene()
	task := s.run(person, ChildSpec{Name: "agent", Profile: Profile{Harness: "pi", Typed: true, MaxTurns: 3, GraceTurns: 2}}, TaskSpec{})
	for turns := 1; turns <= 6; turns++ {
		equal(t, task.State, Running)
		equal(t, s.told(as(task.child), "Wrap up") == 1, turns > 3)
		s.SetActivity(s.now, task.Child, Activity{Turns: new(turns), Response: fmt.Sprint("turn ", turns)})
	}
	equal(t, task.State, Failed)
	equal(t, task.Result, "turn 6")
	equal(t, task.child.Closing, true)
}

func TestWhatWasLostComesBackUnderItsParent(t *testing.T) {
	s := newScene()
	boss := s.named("boss")
	hand, unable := s.run(as(boss.child), ChildSpec{Name: "hand"}, TaskSpec{}), s.named("unable")
	for _, task := range []*Task{boss, hand, unable} {
		s.Vanished(s.now, task.Child)
	}
	rerun := s.ResumeLost(s.now, person, func(c *Child) bool { return c.Name != "unable" })
	equal(t, len(rerun.Tasks), 2)
	equal(t, rerun.Tasks[1].Parent, rerun.Tasks[0].Child)
	equal(t, rerun.Tasks[1].child.Parent, rerun.Tasks[0].Child)
}

func TestADialogThatComesBackIsNewsOnlyIfItLasts(t *testing.T) {
	s := newScene()
	c := s.named("agent").child
	for seq := uint64(1); seq < 8; seq += 2 {
		s.Observe(s.now, c.ID, 1, Report{Seq: seq, State: Working})
		s.Observe(s.now, c.ID, 1, Report{Seq: seq + 1, State: NeedsInput, Text: "Allow?"})
		s.pass(5 * time.Second)
	}
	equal(t, s.told(person, "Allow?"), 1)
	s.pass(time.Minute)
	s.pass(time.Hour)
	equal(t, s.told(person, "Allow?"), 2)
}

func TestAnOutsideAgentIsAnsweredByNameUntilItLeaves(t *testing.T) {
	s := newScene()
	lead, child := Caller{Herd: person.Herd, Party: Owner("lead")}, as(s.named("child").child)
	must(s.Send(s.now, lead, Letter{To: "child", Text: "status?"}))
	answer := Letter{To: "lead", Text: "fine"}
	equal(t, must(s.Send(s.now, child, answer)).Recipient(), lead)
	s.Leave(s.now, lead)
	must(s.Send(s.now, child, answer))
	equal(t, len(s.Unread(person)), 2)
}

func TestAFullInboxRefusesMore(t *testing.T) {
	s := newScene()
	reader := s.named("reader")
	letter := Letter{To: "reader", Text: "note"}
	for range maxUnread {
		must(s.Send(s.now, person, letter))
	}
	_, err := s.Send(s.now, person, letter)
	equal(t, strings.Contains(fmt.Sprint(err), "inbox is full"), true)
	s.Deliver(s.now, as(reader.child), s.Unread(as(reader.child))[0].ID, mailbox.Delivered, "")
	must(s.Send(s.now, person, letter))
}

func TestOnlyAWaitWithNoWayOutIsACycle(t *testing.T) {
	for name, c := range map[string]struct {
		wait   Wait
		spare  bool
		spec   TaskSpec
		isDead bool
	}{
		"each waits for the other":  {isDead: true},
		"a spare that must end too": {spare: true, isDead: true},
		"a spare that will do":      {wait: Wait{Any: true}, spare: true},
		"the wait times out":        {wait: Wait{Timed: true}},
		"the task times out":        {spec: TaskSpec{Timeout: time.Hour}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			a, b := s.run(person, ChildSpec{Name: "a"}, c.spec), s.named("b")
			equal(t, s.Block(s.now, as(a.child), &Wait{Tasks: []string{b.ID}}), nil)
			if c.wait.Tasks = []string{a.ID}; c.spare {
				c.wait.Tasks = append(c.wait.Tasks, s.named("spare").ID)
			}
			equal(t, strings.Contains(fmt.Sprint(s.Block(s.now, as(b.child), &c.wait)), "b → a → b"), c.isDead)
		})
	}
}

func TestAChildMayAskAParentThatWaitsUnlessItIsPatient(t *testing.T) {
	for _, patient := range []bool{false, true} {
		s := newScene()
		boss := s.named("boss")
		hand := s.run(as(boss.child), ChildSpec{Name: "hand"}, TaskSpec{})
		equal(t, s.Block(s.now, as(boss.child), &Wait{Tasks: []string{hand.ID}, Patient: patient}), nil)
		_, err := s.Ask(s.now, as(hand.child), Letter{To: parentName, Text: "Which?"}, Terms{Wait: true})
		equal(t, err != nil, patient)
		equal(t, len(s.Pending()) == 0, patient)
	}
}

func TestRecentKeepsALiveChildHoweverOld(t *testing.T) {
	s := newScene()
	s.named("elder")
	for i := range 1005 {
		s.Exited(s.now, s.named(fmt.Sprint("brief", i)).Child, Exit{})
	}
	if recent := s.Recent(person.Herd); len(recent) != 1001 || recent[0].Name != "elder" || recent[1].Name != "brief5" {
		t.Errorf("%d children, from %s and %s", len(recent), recent[0].Name, recent[1].Name)
	}
	if recent := s.Recent("unused"); len(recent) != 0 {
		t.Errorf("%d children in an unused herd", len(recent))
	}
}

func TestADependantThatAResumeSkippedComesBackWithTheNext(t *testing.T) {
	s := newScene()
	build := s.named("build")
	s.run(person, ChildSpec{Name: "ship"}, TaskSpec{After: []string{build.ID}})
	s.Vanished(s.now, build.Child)
	equal(t, len(s.ResumeLost(s.now, person, func(c *Child) bool { return c.Name != "ship" }).Tasks), 1)
	equal(t, must(s.Why(s.now, person.Herd, "ship")).Remedy, "shepherd retry "+s.LookUpChild(person.Herd, "ship").LatestTask)

	rerun := s.ResumeLost(s.now, person, func(*Child) bool { return true })
	equal(t, len(rerun.Tasks), 1)
	equal(t, rerun.Tasks[0].After[0], build.Successor)
	equal(t, len(s.ResumeLost(s.now, person, func(*Child) bool { return true }).Tasks), 0)
}

func TestAResumeGivesNoTaskToAnEndedNamesake(t *testing.T) {
	s := newScene()
	first := s.named("first")
	earlier := must(s.Spawn(s.now, person, ChildSpec{Name: "twin"}))
	s.Observe(s.now, earlier.ID, 1, Report{})
	must(s.Delegate(s.now, person, "twin", TaskSpec{Text: "work", After: []string{first.ID}}))
	s.Vanished(s.now, first.Child)
	s.Exited(s.now, earlier.ID, Exit{})
	s.Vanished(s.now, must(s.Spawn(s.now, person, ChildSpec{Name: "twin"})).ID)
	s.ResumeLost(s.now, person, func(*Child) bool { return true })
	equal(t, len(earlier.open), 0)
}
