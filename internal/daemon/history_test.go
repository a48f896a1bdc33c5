package daemon

import (
	"bytes"
	"os"
	"testing"
	"time"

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
	s.called("remove", 1)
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
	s.stop()
	whole, err := os.ReadFile(s.home.Store())
	s.check(err)
	s.check(os.WriteFile(s.home.Store(), bytes.ReplaceAll(whole, []byte("precious"), []byte("specious")), 0o600))
	s.start()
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
	s.stop()
	whole, err := os.ReadFile(s.home.Store())
	s.check(err)
	s.check(os.WriteFile(s.home.Store(), bytes.ReplaceAll(whole, []byte("precious"), []byte("specious")), 0o600))
	s.start()
	refused(s, wire.Clear, wire.ClearRequest{Selection: selection("job")}, "fails its checksum")
	refused(s, wire.Tasks, wire.TasksRequest{Child: "job"}, "fails its checksum")
	equal(s, do(s, wire.Result, wire.Ref{Ref: older.ID}).State, tasks.Completed)
}
