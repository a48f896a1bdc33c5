package daemon

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestARepeatedRequestHasOneEffect(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting)
		first := s.repeating().send(tasks.Person, "once")
		s.crash()
		equal(s, s.repeating().send(tasks.Person, "once").ID, first.ID)
		// The same id means another request for another caller, or another operation.
		s.repeating().by(child.id).send(tasks.Person, "mine")
		equal(s, s.peek(), "once mine")
		s.repeating().ask("child", false)
		equal(s, s.by(child.id).peek(), "well?")
	})
}

func TestWhatTheDiskRefusesIsTakenBackWhole(t *testing.T) {
	simulate(t, func(s *stage) {
		mend := s.refuseWrites()
		refused(s, wire.Launch, launchOf("job"), "cannot write")
		refused(s, wire.Status, wire.Ref{Ref: "job"}, "no child")
		equal(s, isClosed(s.lifetime.left), true)
		mend()
		equal(s, len(s.ledger.plans), 0)
		s.send(tasks.Person, "a commit")
		s.settle()
		equal(s, len(s.host.environments)+len(s.environments.keys)+s.host.times("start"), 0)
	})
}

func TestAnExitIsRecordedOnceTheDiskTakesIt(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job")
		mend := s.refuseWrites()
		s.end(job, 0)
		s.pass(3 * retryPause)
		equal(s, s.host.times("confirm"), 0)
		mend()
		s.pass(retryPause)
		equal(s, s.status("job").State, tasks.Exited)
	})
}

func TestWhatChangesNothingIsNotCommitted(t *testing.T) {
	simulate(t, func(s *stage) {
		watch := open(s, wire.Watch, wire.WatchRequest{Version: do(s, wire.List, wire.ListRequest{}).Version})
		s.check(s.ledger.apply(func(time.Time) { s.ledger.afterCommit(func() { t.Error("an effect followed no change") }) }))
		watch.stillWaits()
		s.send(tasks.Person, "a commit")
		watch.answer()
	})
}

func TestCountersWaitOnlyUntilTheNextCommitOrRollBack(t *testing.T) {
	simulateEach(t, map[string]func(*stage){
		"a commit":    func(s *stage) { s.send(tasks.Person, "a commit") },
		"a roll-back": func(s *stage) { s.ledger.withLock(s.ledger.rollBack) },
	}, func(s *stage, between func(*stage)) {
		child := s.run("child", lasting, agent)
		do(s.by(child.id), wire.Hook, harness.Event{ToolStarted: "Bash"})
		between(s)
		equal(s, len(s.ledger.unsaved), 0)
		s.tell(child, pane.NeedsInput)
		equal(s, s.stored().State, tasks.NeedsInput)
	})
}

func TestCountersThatBringAnEventAreStoredAtOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		do(s.by(s.run("child", lasting, agent).id), wire.Hook, harness.Event{Counts: &harness.Counts{Compactions: 1}})
		events := do(s, wire.Events, wire.EventsRequest{})
		equal(s, events[len(events)-1].Type, "child.compacted")
	})
}

func TestClosingStoresTheCountersAndKeepsTheLock(t *testing.T) {
	simulate(t, func(s *stage) {
		do(s.by(s.run("child", lasting, agent).id), wire.Hook, harness.Event{Response: "so far"})
		s.check(s.ledger.close())
		stillLocked := !s.ledger.mu.TryLock()
		s.ledger.mu.Unlock()
		s.crash()
		equal(s, stillLocked, true)
		equal(s, s.status("child").Activity.Response, "so far")
	})
}

func TestAChangeThatMeetsADamagedRecordIsTakenBack(t *testing.T) {
	simulate(t, func(s *stage) {
		sound := s.ran("sound", 0)
		s.run("old").exit(pane.Exit{Tail: "precious"})
		old := s.wait("old")
		s.pass(time.Minute)
		s.damage()
		s.crash()
		refused(s, wire.Collect, refs(sound.ID, old.ID), "fails its checksum")
		equal(s, s.wait(sound.ID).Collected, false)
		refused(s, wire.Cancel, refs(old.ID), "fails its checksum")

		// Nor is the next caller blamed for what the daemon met by itself.
		s.ledger.withLock(func() { s.ledger.registry.Task(old.ID) })
		s.check(s.ledger.apply(func(time.Time) {}))
	})
}

func TestFinishedRecordsLeaveMemory(t *testing.T) {
	simulate(t, func(s *stage) {
		var ids []string
		for i := range 5 {
			s.run(fmt.Sprint("job", i)).exit(pane.Exit{Tail: strings.Repeat("x", tasks.MaxText)})
			ids = append(ids, s.wait(fmt.Sprint("job", i)).ID)
		}
		do(s, wire.Collect, refs(ids...))
		s.crash()
		record := func(id string) (found *tasks.Task) {
			s.ledger.withLock(func() { found = s.ledger.registry.Task(id) })
			return found
		}
		first := record(ids[0])
		for _, id := range ids {
			record(id)
		}
		equal(s, record(ids[0]) == first, false)
	})
}

func TestAFaultInAHandlerIsAnsweredAndTakenBack(t *testing.T) {
	simulate(t, func(s *stage) {
		s.settle()
		s.server.routes[wire.Send.Name] = on(wire.Send, func(c *call, l tasks.Letter) (wire.Message, error) {
			return commit(s.ledger, c, func(now time.Time) (wire.Message, error) {
				_, _ = s.ledger.registry.Send(now, c.caller, l)
				panic("a test's fault")
			})
		})
		refused(s, wire.Send, letter(tasks.Person, "half made"), "met a fault")
		equal(s, s.peek(), "")
	})
}

func TestNothingIsKeptOfAChildThatWasCleared(t *testing.T) {
	simulate(t, func(s *stage) {
		s.ran("job", 0, overriding("KEY=secret"))
		do(s, wire.Clear, wire.ClearRequest{Selection: selection("job")})
		s.settle()
		equal(s, len(s.courier.typists)+len(s.supervisor.supervised)+len(s.supervisor.room), 0)
		equal(s, len(s.ledger.listeners)+len(s.environments.overrides), 0)
		equal(s, s.host.times("remove"), 1)
	})
}

// It takes over the log, and so runs alone.
func TestADiskThatKeepsRefusingIsLoggedOnce(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	simulateAlone(t, func(s *stage) {
		job := s.run("job")
		s.refuseWrites()
		s.end(job, 0)
		s.pass(3 * retryPause)
		equal(s, strings.Count(logged.String(), s.home.Store()), 1)
	})
}
