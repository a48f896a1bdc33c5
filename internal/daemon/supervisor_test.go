package daemon

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestANewDaemonWaitsBrieflyForItsHoldersAndStartsNoneAgain(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("first")
		s.run("second")
		s.host.hold("link")
		s.stop()
		began := time.Now()
		s.start()
		equal(s, time.Since(began), time.Second)
		equal(s, s.host.times("start"), 2)
	})
}

// crashInStart leaves a child that the next daemon does not know to have started.
func (s *stage) crashInStart(held string, meanwhile func(), options ...option) {
	release := s.host.hold(held)
	open(s, wire.Launch, launchOf("job", options...))
	meanwhile()
	s.stop()
	release()
}

func TestANewDaemonDoesNotWaitForAChildWithNoHolder(t *testing.T) {
	simulate(t, func(s *stage) {
		s.crashInStart("start", func() {})
		s.host.hold("start")
		began := time.Now()
		s.start()
		equal(s, time.Since(began), 0)
	})
}

func TestAHolderThatTheLastDaemonStartedIsEndedLikeAnyOther(t *testing.T) {
	simulate(t, func(s *stage) {
		s.crashInStart("link", func() { open(s, wire.Close, selection("job")) }, inWorktree)
		s.host.hold("make worktree")
		s.start()
		s.settle()
		equal(s, s.status("job").LastTask.Result, "last words")
	})
}

func TestAHolderThatVanishesAsItStartsIsLost(t *testing.T) {
	simulate(t, func(s *stage) {
		s.host.fail("start", pane.ErrLost)
		equal(s, do(s, wire.Launch, launchOf("job")).Child.State, tasks.Lost)
	})
}

func TestALostChildKeepsTheEndOfItsOutput(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job")
		s.change(func() { job.screen, job.lost = strings.Repeat("x", 1<<20), true })
		equal(s, len(s.wait("job").Result), 8<<10)
		equal(s, s.host.times("abandon"), 0)
	})
}

func TestAHolderThatCannotBeFollowedIsNotGivenUp(t *testing.T) {
	simulate(t, func(s *stage) {
		release := s.host.hold("link")
		launch := open(s, wire.Launch, launchOf("job"))
		job := s.host.child(s.status("job").ID)
		leaveInOutbox(s, job, wire.Send, letter(tasks.Person, "note"))
		s.host.fail("link", errors.New("too many open files"))
		release()
		launch.answer()
		equal(s, s.peek(), "note")
		s.host.fail("link", nil)
		s.pass(linkLimit)
		equal(s, s.status("job").State, tasks.Working)
		equal(s, s.host.times("link"), 2)
	})
}

func TestTheOutboxIsHeardAfterTheStartAndBeforeTheExit(t *testing.T) {
	simulate(t, func(s *stage) {
		release := s.host.hold("hear")
		open(s, wire.Launch, launchOf("job", agent))
		equal(s, s.status("job").State, tasks.Working)
		job := s.host.child(s.status("job").ID)
		supervision := s.supervisor.find(job.id)
		equal(s, locked(&supervision.hearing), true)
		leaveInOutbox(s, job, wire.Send, letter(tasks.Person, "note"))
		release()
		s.settle()
		equal(s, s.peek(), "note")

		leaveInOutbox(s, job, wire.Done, completed)
		s.end(job, 1)
		equal(s, s.wait("job").State, tasks.Completed)
		supervision.hear()
		equal(s, s.host.times("hear"), 1)
	})
}

func TestAnOldExitWaitsBrieflyForWhatItsChildSaidBefore(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job", agent)
		s.connect()
		job.exit(pane.Exit{At: time.Now().Add(-2 * lateExit)})
		s.settle()
		equal(s, s.status("job").Ended(), false)
		s.pass(linkLimit)
		equal(s, s.status("job").Ended(), true)
	})
}

func TestTheLastHolderStaysWhileThereIsWorkForItToBringADaemonBackTo(t *testing.T) {
	type test struct {
		slow    string
		prepare func(*stage)
		stays   bool
	}
	simulateEach(t, map[string]test{
		"a look":              {"inspect", func(*stage) {}, true},
		"a dependant":         {"start", func(s *stage) { s.run("next", after("job")) }, true},
		"another holder runs": {"inspect", func(s *stage) { s.run("other") }, false},
	}, func(s *stage, test test) {
		job := s.run("job", inWorktree)
		test.prepare(s)
		s.host.hold(test.slow)
		s.end(job, 0)
		equal(s, s.host.times("confirm") == 0, test.stays)
		s.pass(linkLimit)
		equal(s, s.host.times("confirm"), 1)
	})
}

func TestAChildThatOutlivesEverySignalIsNamed(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting)
		s.change(func() { child.immortal = true })
		closing := open(s, wire.Close, selection("child"))
		s.pass(endLimit + retryPause)
		closing.failsWith("outlives SIGKILL")
	})
}

func TestAChildThatClosesItselfIsAnsweredBeforeItEnds(t *testing.T) {
	simulate(t, func(s *stage) {
		s.host.hold("end")
		open(s.by(s.run("child", lasting).id), wire.Close, selection("child")).answer()
	})
}

func TestLeftoversAreThoseOfAnEndedChildAndTheirEndHasALimit(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting)
		s.change(func() { child.left = []int{1, 2} })
		equal(s, s.status("child").Leftovers, 0)
		s.end(child, 0)
		equal(s, s.status("child").Leftovers, 2)
		s.host.hold("end leftovers")
		closing := open(s, wire.Close, selection("child"))
		closing.stillWaits()
		s.pass(endLimit)
		closing.failsWith("deadline exceeded")
	})
}

func TestOnlyAHolderThatKeepsSilentIsCalledSilent(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("refusing")
		s.host.fail("probe", errors.New("too many open files"))
		equal(s, len(do(s, wire.Examine, wire.None{}).Silent), 0)
		s.host.hold("start")
		s.host.hold("probe")
		open(s, wire.Launch, launchOf("unstarted"))
		equal(s, fmt.Sprint(do(s, wire.Examine, wire.None{}).Silent), "[refusing]")
	})
}
