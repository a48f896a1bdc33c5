package daemon

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/internal/wire"
)

func (s *stage) hasLeft() bool {
	s.settle()
	return isClosed(s.lifetime.left)
}

func TestTheDaemonLeavesOnlyAfterItHasBeenUnusedForAWhile(t *testing.T) {
	finishing := func(s *stage) func() {
		release := s.host.hold("inspect")
		s.end(s.run("job", inWorktree), 0)
		return release
	}
	type test struct {
		use   func(*stage) (end func())
		lasts time.Duration
	}
	simulateEach(t, map[string]test{
		"a caller": {func(s *stage) func() { return open(s, wire.Recv, wire.RecvRequest{}).hangUp }, 2 * jobLimit},
		"a child": {func(s *stage) func() {
			child := s.run("child", lasting)
			return func() { s.end(child, 0) }
		}, 2 * jobLimit},
		"a long look":    {finishing, 2 * jobLimit},
		"a shorter look": {finishing, idleLimit + time.Second},
	}, func(s *stage, test test) {
		end := test.use(s)
		s.pass(test.lasts)
		end()
		s.pass(idleLimit - time.Second)
		equal(s, s.hasLeft(), false)
		s.pass(2 * time.Second)
		equal(s, s.hasLeft(), true)
	})
}

func TestAnUnusedDaemonWaitsForItsJobsAndStaysIfWorkComes(t *testing.T) {
	simulateEach(t, map[string]bool{"work comes": true, "a job never ends": false}, func(s *stage, workComes bool) {
		s.host.hold("confirm")
		s.ran("job", 0)
		s.pass(idleLimit + time.Second)
		equal(s, s.hasLeft(), false)
		if workComes {
			s.run("late")
		}
		s.pass(jobLimit)
		equal(s, s.hasLeft(), !workComes)
	})
}

func TestOnlyThePersonStopsTheDaemonForGood(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.by(s.run("child").id)
		refused(child, wire.Shutdown, wire.None{}, "a child cannot shut")
		do(child, wire.Stop, wire.None{})
		equal(s, s.home.Stopped(), false)
		s.crash()
		// The process exits as soon as it may, so the answer comes first.
		s.server.serve(newCall(s.ctx), s.lifetime.left, "", requestOf(s, wire.Stop, wire.None{}), func(wire.Response) { equal(s, s.hasLeft(), false) })
		equal(s, s.home.Stopped(), true)
		s.crash()
		equal(s, s.home.Stopped(), false)
	})
}

func TestAShutdownWaitsForJobsAndThenBrieflyForCallers(t *testing.T) {
	simulateEach(t, map[string]bool{"the caller hangs up": true, "the caller stays": false}, func(s *stage, hangsUp bool) {
		s.run("child")
		release := s.host.hold("confirm")
		reader := open(s.inHerd("other"), wire.Recv, wire.RecvRequest{})
		shutdown := open(s, wire.Shutdown, wire.None{})
		reader.stillWaits()
		release()
		reader.failsWith("shut down")
		shutdown.stillWaits()
		if hangsUp {
			reader.hangUp()
		} else {
			s.pass(time.Second)
		}
		shutdown.answer()
		equal(s, s.home.ShutDown(), true)
	})
}

func TestAShutdownThatIsGivenUpDuringItsJobsStopsNothing(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("child")
		s.host.hold("confirm")
		open(s, wire.Shutdown, wire.None{}).hangUp()
		equal(s, s.hasLeft(), false)
	})
}

func TestAShutdownEndsChildrenThatHaveNoRecord(t *testing.T) {
	simulateEach(t, map[string]bool{"it ends": true, "it never ends": false}, func(s *stage, ends bool) {
		s.ran("known", 0)
		orphan := s.host.child("orphan")
		s.change(func() { orphan.starts, orphan.immortal = 1, true })
		shutdown := open(s, wire.Shutdown, wire.None{})
		shutdown.stillWaits()
		equal(s, s.host.times("end"), 1)
		if ends {
			s.end(orphan, 0)
		} else {
			s.pass(jobLimit)
		}
		shutdown.answer()
	})
}

func TestADaemonTakesOverOnlyFromOneThatHasGone(t *testing.T) {
	simulate(t, func(s *stage) {
		rival, err := disk.TryLock(s.home.DaemonLock())
		s.check(err)
		defer rival.Close()
		_, err = takeOver(s.home)
		equal(s, strings.Contains(fmt.Sprint(err), "does not listen"), true)

		listener, err := socket.Listen(s.home.Socket())
		s.check(err)
		_, err = takeOver(s.home)
		equal(s, errors.Is(err, errServed), true)
		s.check(listener.Close())

		time.AfterFunc(time.Second, func() { _ = rival.Close() })
		lock, err := takeOver(s.home)
		s.check(err)
		s.check(lock.Close())
	})
}

func TestTheDaemonNoticesThatItsLockWasDeletedOrReplaced(t *testing.T) {
	for name, uproot := range map[string]func(string) error{
		"deleted":  os.Remove,
		"replaced": func(path string) error { return disk.Replace(path, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.check(os.WriteFile(s.home.DaemonLock(), nil, 0o600))
			uprooted, err := watchRemoval(s.home.DaemonLock())
			s.check(err)
			s.check(uproot(s.home.DaemonLock()))
			equal(s, closedBefore(s.ctx, uprooted), true)
		})
	}
}

func TestALogThatIsTooLongLosesItsOlderHalf(t *testing.T) {
	s := newStage(t)
	for size, want := range map[int]int64{maxLog: maxLog, maxLog + 1: maxLog / 2} {
		s.check(os.WriteFile(s.home.Log(), make([]byte, size), 0o600))
		_, err := boundedLog(s.home).Write(nil)
		s.check(err)
		info, err := os.Stat(s.home.Log())
		s.check(err)
		equal(s, info.Size(), want)
	}
}
