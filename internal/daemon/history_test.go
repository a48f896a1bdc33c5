package daemon

import (
	"testing"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

// past gives a parent so many finished runs, and starts the daemon anew.
func (s *stage) past(parent string, runs int) {
	registry, caller := s.ledger.registry, tasks.Caller{Herd: defaultHerd, Party: parent}
	s.check(s.ledger.apply(func(now time.Time) {
		registry.Configure(now, tasks.Herd{Name: defaultHerd})
		for i := range runs {
			at := now.Add(time.Duration(i-runs) * time.Second)
			t, err := registry.Run(at, caller, tasks.ChildSpec{NameHint: "old"}, tasks.TaskSpec{Text: "work", ByExit: true, AtLaunch: true})
			s.check(err)
			s.ledger.plans[t.Child] = launch.Plan{}
			registry.Observe(at, t.Child, 1, tasks.Report{})
			registry.Exited(at, t.Child, tasks.Exit{Tail: "precious output"})
		}
		registry.Announce(now, caller)
	}))
	s.crash()
}

const manyRuns = 2*tasks.PageSize + 50

func TestHistoryIsNotLoadedAndIsAllThere(t *testing.T) {
	s := newStage(t)
	s.past(tasks.Person, manyRuns)
	unfinished, _, err := s.ledger.store.Unfinished()
	s.check(err)
	equal(s, len(unfinished.Children)+len(unfinished.Tasks)+len(unfinished.Messages), 0)

	equal(s, do(s, wire.Counts, wire.Scope{}).Completed, manyRuns)
	recent := do(s, wire.List, wire.ListRequest{Recent: true})
	equal(s, [2]int{len(recent.Children), recent.Older}, [2]int{recentlyEnded, manyRuns - recentlyEnded})
	equal(s, recent.Children[recentlyEnded-1].Name, "old-450")
	equal(s, len(do(s, wire.List, wire.ListRequest{}).Children), manyRuns)
	equal(s, len(do(s, wire.Tasks, wire.TasksRequest{Uncollected: true})), manyRuns)
	equal(s, do(s, wire.Launch, launchOf("", func(q *wire.LaunchRequest) { q.Child.NameHint = "old" })).Child.Name, "old-451")
	do(s, wire.Cancel, refs("old-451"))

	bound := do(s, wire.Bind, refs())
	equal(s, len(do(s, wire.Wait, wire.WaitRequest{Tasks: bound.Refs}).Tasks), manyRuns+1)
	do(s, wire.Collect, bound)
	s.crash()
	equal(s, do(s, wire.Counts, wire.Scope{}).Completed, 0)
	equal(s, len(do(s, wire.Inbox, wire.InboxRequest{})), 0)
}

func TestClearingAllLetsOthersInAfterEachPage(t *testing.T) {
	s := newStage(t)
	s.past(tasks.Person, manyRuns)
	release := s.host.hold("remove")
	cleared := begin(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}})
	s.called("remove")
	equal(s, do(s, wire.Counts, wire.Scope{}).Completed, manyRuns-tasks.PageSize)
	release()
	s.check(<-cleared)
	equal(s, len(do(s, wire.List, wire.ListRequest{}).Children), 0)
	s.check(s.ledger.store.Check())
}

func TestALongHistoryPassesToTheHeir(t *testing.T) {
	s := newStage(t)
	lead := s.run("lead", lasting)
	s.past(lead.id, manyRuns)
	lead.exit(pane.Exit{})
	s.until("lead", wire.Child.Ended)
	equal(s, len(do(s, wire.Bind, refs()).Refs), manyRuns)
}

func TestAFinishedRecordIsCheckedWhenItIsRead(t *testing.T) {
	s := newStage(t)
	s.past(tasks.Person, 1)
	s.damage()
	s.crash()
	refused(s, wire.Result, wire.Ref{Ref: "old"}, "fails its checksum")
	refused(s, wire.Clear, wire.ClearRequest{Selection: selection("old")}, "fails its checksum")
	equal(s, do(s, wire.Examine, wire.None{}).Damage != "", true)
	equal(s, s.ran("new", 0).State, tasks.Completed)
}

func TestCountersAreShownAtOnceAndStoredWithTheNextCommit(t *testing.T) {
	s := newStage(t)
	agent := s.run("agent", lasting, func(q *wire.LaunchRequest) { q.Child.Harness = string(harness.Names()[0]) })
	hook := func(counts harness.Counts) {
		do(s.by(agent.id), wire.Hook, harness.Event{Conversation: "one", Counts: &counts})
	}
	stored := func() [2]int {
		records, _, err := s.ledger.store.Unfinished()
		s.check(err)
		return [2]int{*records.Children[0].Activity.Turns, *records.Children[0].Activity.ToolUses}
	}
	// The first turn makes a conversation that a resume must find.
	hook(harness.Counts{Turns: 1})
	hook(harness.Counts{Turns: 1, ToolUses: 3})
	equal(s, *s.status("agent").Activity.ToolUses, 3)
	equal(s, stored(), [2]int{1, 0})
	do(s, wire.Send, tasks.Letter{To: tasks.Person, Text: "a commit"})
	equal(s, stored(), [2]int{2, 3})
}

func TestDamageToOneRecordDoesNotClearItsNamesake(t *testing.T) {
	s := newStage(t)
	older := s.ran("job", 0)
	s.ran("job", 0, func(q *wire.LaunchRequest) { q.Child.Label = "precious" })
	do(s, wire.Collect, do(s, wire.Bind, refs()))
	s.damage()
	s.crash()
	refused(s, wire.Clear, wire.ClearRequest{Selection: selection("job")}, "fails its checksum")
	refused(s, wire.Tasks, wire.TasksRequest{Child: "job"}, "fails its checksum")
	equal(s, do(s, wire.Result, wire.Ref{Ref: older.ID}).State, tasks.Completed)
}

func TestEveryLookAtALongHistoryIsBounded(t *testing.T) {
	simulate(t, func(s *stage) {
		const runs = tasks.PageSize + 1
		s.inHerd("z").run("oldest")
		s.past(tasks.Person, runs)
		s.inHerd("a").run("newest")
		everywhere := wire.ListRequest{Scope: wire.Scope{AllHerds: true}}
		equal(s, len(do(s, wire.List, everywhere).Children), runs+2)
		ids := do(s, wire.Bind, refs()).Refs
		equal(s, len(do(s, wire.Watch, wire.WatchRequest{Tasks: ids}).Children), recentlyEnded)

		look := lookDesk{ledger: s.ledger, view: s.publisher.view, surveyor: s.finisher.surveyor, ended: endedRows{}, draw: func(_ host.Host, snapshot wire.Snapshot, _ wire.RowsRequest) []string {
			return make([]string, len(snapshot.Children))
		}}
		s.server.routes[wire.Rows.Name] = on(wire.Rows, look.rows)
		equal(s, len(do(s, wire.Rows, wire.RowsRequest{Ended: runs})), recentlyEnded)
		equal(s, len(do(s, wire.Rows, wire.RowsRequest{Whole: true})), 0)

		gone := s.hungUp()
		refused(gone, wire.Tasks, wire.TasksRequest{}, "canceled")
		equal(s, len(do(gone.inHerd("a"), wire.Tasks, wire.TasksRequest{})), 1)
		refused(gone, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}}, "canceled")

		equal(s, s.commitsIn(func() { do(s, wire.Collect, refs(ids...)) }), 2)
	})
}

func (s *stage) commitsIn(work func()) uint64 {
	s.settle()
	before := do(s, wire.List, wire.ListRequest{Recent: true}).Version
	work()
	s.settle()
	return do(s, wire.List, wire.ListRequest{Recent: true}).Version - before
}

func TestALongHistoryChangesHandsAPageAtATime(t *testing.T) {
	simulateEach(t, map[string]bool{"a child's": true, "an owner's": false}, func(s *stage, ofChild bool) {
		lead, party := s.run("lead", lasting), tasks.Owner("outsider")
		if ofChild {
			party = lead.id
		}
		s.past(party, tasks.PageSize+1)
		largest := 0
		s.ledger.withLock(func() { s.ledger.listen(func(c tasks.Changes) { largest = max(largest, len(c.Tasks)) }) })
		do(s.asOwner("outsider"), wire.Leave, wire.None{})
		do(s.by(lead.id), wire.Leave, wire.None{})
		equal(s, len(do(s, wire.Bind, refs()).Refs) == 0, ofChild)
		s.end(lead, 0)
		equal(s, largest, tasks.PageSize)
	})
}

func TestLookingUpManyRecordsLetsGoOfTheLockAfterEachPage(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("old").exit(pane.Exit{Tail: "precious"})
		old := s.wait("old")
		s.pass(time.Minute)
		s.damage()
		s.crash()
		// Damage is noticed as the lock is let go.
		looks := 0
		_, _ = readEach(s.ledger, make([]string, 2*tasks.PageSize), func(string) (*tasks.Task, bool, error) {
			looks++
			return s.ledger.registry.Task(old.ID), false, nil
		})
		equal(s, looks, tasks.PageSize)
	})
}

func TestAWorktreeThatIsKeptIsNamedOnceForAllItsPages(t *testing.T) {
	simulate(t, func(s *stage) {
		s.change(func() { s.host.work = "1 commit" })
		worker := s.run("worker", lasting, inWorktree)
		s.take(worker, tasks.TaskSpec{})
		do(s.by(worker.id), wire.Done, completed)
		s.past(tasks.Person, tasks.PageSize)
		s.take(worker, tasks.TaskSpec{})
		do(s, wire.Close, selection("worker"))
		equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}}).Kept), 1)
	})
}
