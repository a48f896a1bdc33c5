package daemon

import (
	"testing"

	"shepherd/internal/wire"
	"shepherd/tasks"
)

func (s *stage) herd() (herd tasks.Herd) {
	s.ledger.withLock(func() { herd = s.ledger.registry.Herd(defaultHerd) })
	return herd
}

func TestDefaultsDoNotUndoTheSettingsOfWorkInProgress(t *testing.T) {
	type test struct {
		first      option
		byChild    bool
		limits     wire.Limits
		maxRunning int
		notify     string
	}
	theirs := wire.Limits{MaxRunning: 5, Notify: "new", NotifyDir: "/new", Queues: true}
	simulateEach(t, map[string]test{
		"a run is at work":         {typed, false, wire.Limits{}, 2, "old"},
		"a lasting child is alone": {lasting, false, wire.Limits{}, 0, "old"},
		"the person's settings":    {typed, false, theirs, 5, "new"},
		"a child's settings":       {typed, true, theirs, 2, "old"},
	}, func(s *stage, test test) {
		first := s.run("first", test.first, limited(wire.Limits{MaxRunning: 2, Notify: "old", NotifyDir: "/old"}))
		caller := s
		if test.byChild {
			caller = s.by(first.id)
		}
		caller.run("second", limited(test.limits))
		equal(s, s.herd(), tasks.Herd{Name: defaultHerd, MaxRunning: test.maxRunning, Notify: test.notify})
		equal(s, s.publisher.notifyAs[defaultHerd].dir, "/"+test.notify)
	})
}

func TestWorkInAnotherHerdKeepsNoSettingsHere(t *testing.T) {
	simulate(t, func(s *stage) {
		s.inHerd("other").run("busy")
		s.ran("first", 0, limited(wire.Limits{MaxRunning: 2, Notify: "old"}))
		s.run("second")
		equal(s, s.herd(), tasks.Herd{Name: defaultHerd})
	})
}

func TestALowerLimitHoldsItsOwnLaunchBack(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("first")
		s.run("second", limited(wire.Limits{MaxRunning: 1, FromFlag: true}))
		equal(s, s.status("second").Task.State, tasks.Queued)
	})
}

func TestARefusedLaunchChangesNoLimitAndStartsNothing(t *testing.T) {
	simulateEach(t, map[string]int{"lower": 1, "higher": 3, "none": 0}, func(s *stage, limit int) {
		for _, name := range []string{"first", "second", "third"} {
			s.run(name, limited(wire.Limits{MaxRunning: 2, FromFlag: true}))
		}
		refused(s, wire.Launch, launchOf("first", limited(wire.Limits{MaxRunning: limit, FromFlag: true})), "in use")
		equal(s, s.herd().MaxRunning, 2)
		equal(s, s.status("third").Task.State, tasks.Queued)
	})
}
