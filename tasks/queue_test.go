package tasks

import (
	"math"
	"strings"
	"testing"
)

func (s *scene) steer(change Steering) {
	if err := s.Steer(s.now, person, change); err != nil {
		panic(err)
	}
}

func TestAFailureBlocksAChainWhateverItsPriorities(t *testing.T) {
	s := newScene()
	last := s.named("head")
	for priority := range 3 {
		last = s.run(person, ChildSpec{}, TaskSpec{After: []string{last.ID}, Priority: priority})
	}
	must(s.Cancel(s.now, person, []string{"head"}))
	equal(t, last.State, Blocked)
}

func TestALastingChildTakesTasksByPriorityButNotBeforeWhatTheyNeed(t *testing.T) {
	s := newScene()
	hand := must(s.Spawn(s.now, person, ChildSpec{Name: "hand"}))
	s.Observe(s.now, hand.ID, 1, Report{})
	give := func(text string, priority int, after ...string) string {
		return must(s.Delegate(s.now, person, "hand", TaskSpec{Text: text, Priority: priority, After: after})).ID
	}
	give("begun", 0)
	needed := give("needed", 0)
	give("plain", 0)
	give("high", 1)
	give("dependant", 9, needed)
	var order []string
	for s.Child(hand.ID).OpenTask() != nil {
		// The order must not depend on the daemon's memory.
		s.Rewrite()
		s.Reset(s.Flush().Records)
		task := s.Child(hand.ID).OpenTask()
		equal(t, task.State, Created)
		order = append(order, task.Text)
		s.takeUp(task)
		must(s.Done(s.now, as(hand), Completion{State: Completed}))
	}
	equal(t, strings.Join(order, " "), "begun high needed dependant plain")
}

func TestATaskThatWasOvertakenComesBackAfterAReboot(t *testing.T) {
	s := newScene()
	hand := must(s.Spawn(s.now, person, ChildSpec{Name: "hand"}))
	s.Observe(s.now, hand.ID, 1, Report{})
	s.steer(Steering{Paused: new(true)})
	must(s.Delegate(s.now, person, "hand", TaskSpec{Text: "plain"}))
	high := must(s.Delegate(s.now, person, "hand", TaskSpec{Text: "high", Priority: 1}))
	s.steer(Steering{Paused: new(false)})
	s.takeUp(high)
	must(s.Done(s.now, as(hand), Completion{State: Completed}))
	s.Vanished(s.now, hand.ID)
	equal(t, len(s.ResumeLost(s.now, person, func(*Child) bool { return true }).Tasks), 1)
}

func TestAPauseIsFoundBehindSubtasksAndDependencies(t *testing.T) {
	s := newScene()
	boss, other := s.named("boss"), s.named("other")
	s.steer(Steering{Paused: new(true)})
	s.run(as(boss.child), ChildSpec{Name: "subtask"}, TaskSpec{})
	awaited := s.run(person, ChildSpec{Name: "awaited"}, TaskSpec{Urgent: true, After: []string{boss.ID}})
	equal(t, s.Hold(awaited), "it runs after boss, and the queue is paused")
	equal(t, s.HeldByPause(person.Herd, []string{other.ID}), false)
	equal(t, s.run(Caller{Herd: "other", Party: Person}, ChildSpec{}, TaskSpec{}).State, Running)
}

func TestNoPriorityIsBeyondTheReachOfFirst(t *testing.T) {
	s := newScene()
	_ = s.Steer(s.now, person, Steering{Paused: new(true)})
	_, _ = s.Run(s.now, person, ChildSpec{Name: "pushy"}, TaskSpec{Text: "work", Priority: math.MaxInt})
	mine := must(s.Run(s.now, person, ChildSpec{Name: "mine"}, TaskSpec{Text: "work"}))
	if err := s.Steer(s.now, person, Steering{First: []string{"mine"}}); err != nil || s.Queue(person.Herd)[0] != mine {
		t.Errorf("it is not first: %v", err)
	}
}
