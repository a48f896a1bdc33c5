package daemon

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"shepherd/internal/launch/harness"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func turns(n int) harness.Event {
	return harness.Event{Conversation: "talk", Counts: &harness.Counts{Turns: n}}
}

// stored is the record that the next daemon would find of the first live child.
func (s *stage) stored() *tasks.Child {
	s.t.Helper()
	records, _, err := s.ledger.store.Unfinished()
	s.check(err)
	return records.Children[0]
}

func TestATranscriptHasOneReaderAtATime(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, agent)
		s.host.hold("transcript")
		open(s.by(child.id), wire.Hook, turns(1))
		equal(s, locked(&s.supervisor.find(child.id).reading), true)
	})
}

func TestActivityThatComesAfterTheEndIsStoredAtOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, agent)
		supervision := s.supervisor.find(child.id)
		s.end(child, 0)
		s.supervisor.recordActivity(supervision, harness.Event{Response: "late"})
		s.crash()
		equal(s, s.status("child").Activity.Response, "late")
	})
}

func TestOnlyAnAgentsTranscriptIsReadAndItMayBeUnreadable(t *testing.T) {
	simulate(t, func(s *stage) {
		s.tell(s.run("command"), pane.Idle)
		equal(s, s.host.times("transcript"), 0)
		s.host.fail("transcript", os.ErrPermission)
		do(s.by(s.run("child", lasting, agent).id), wire.Hook, turns(1))
		equal(s, s.status("child").Activity.Conversation, "talk")
	})
}

func TestAConversationIsStoredWithItsFirstTurn(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.by(s.run("child", lasting, agent).id)
		do(child, wire.Hook, turns(0))
		do(child, wire.Hook, turns(1))
		equal(s, *s.stored().Activity.Turns, 1)
	})
}

func TestNoToolIsActiveInAnAgentThatIsIdleOrHasEnded(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, agent)
		for _, halt := range []func(){func() { s.tell(child, pane.Idle) }, func() { s.end(child, 0) }} {
			s.tell(child, pane.Working)
			do(s.by(child.id), wire.Hook, harness.Event{ToolStarted: "Bash"})
			halt()
			equal(s, len(s.status("child").Activity.ActiveTools), 0)
		}
	})
}

func TestAnAgentOverItsBudgetIsInterruptedOnlyBetweenTools(t *testing.T) {
	type test struct {
		channel harness.Channel
		turns   int
		event   harness.Event
		want    int
	}
	toolEnded := harness.Event{ToolEnded: "Bash"}
	simulateEach(t, map[string]test{
		"a tool has ended":       {harness.NoChannel, 2, toolEnded, 1},
		"within the budget":      {harness.NoChannel, 1, toolEnded, 0},
		"a tool runs":            {harness.NoChannel, 2, harness.Event{}, 0},
		"the turn is over":       {harness.NoChannel, 2, harness.Event{ToolsEnded: true}, 0},
		"a hook can tell it":     {harness.HookChannel, 2, toolEnded, 0},
		"the grace is spent too": {harness.HookChannel, 4, harness.Event{}, 1},
	}, func(s *stage, test test) {
		child := s.run("child", lasting, agentWith(test.channel), func(q *wire.LaunchRequest) { q.Child.MaxTurns, q.Child.GraceTurns = 2, 1 })
		s.tell(child, pane.Working)
		s.take(child, tasks.TaskSpec{})
		do(s.by(child.id), wire.Hook, harness.Event{Counts: &harness.Counts{Turns: test.turns, ToolUses: 1}, ToolStarted: "Bash"})
		do(s.by(child.id), wire.Hook, test.event)
		s.settle()
		equal(s, s.host.times("press"), test.want)
	})
}

func TestTheScreenIsTakenForAResponseOnlyForWantOfAnother(t *testing.T) {
	type test struct {
		kind          option
		turnEnd, text string
		want          string
	}
	screen := strings.Repeat("x", 2*maxPreview)
	simulateEach(t, map[string]test{
		"no other":            {typed, "done", "", preview(screen)},
		"an interrupted turn": {typed, "idle", "", ""},
		"a report with text":  {typed, "done", "said", ""},
		"a known harness":     {agent, "done", "", ""},
	}, func(s *stage, test test) {
		child := s.run("child", lasting, test.kind)
		s.change(func() {
			child.screen, child.status.Report = screen, pane.Report{Seq: 1, State: pane.Idle, TurnEnd: test.turnEnd, Text: test.text}
		})
		equal(s, s.stored().Activity.Response, test.want)
	})
}

func TestOnlyAStartedChildReportsAndOnlyALiveState(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child")
		refused(s.by(child.id), wire.Report, wire.ReportRequest{State: tasks.Exited}, "a child reports working")
		refused(s, wire.Report, wire.ReportRequest{State: tasks.Idle}, "only inside a child")
		do(s.by(s.run("queued", after("child")).id), wire.Report, wire.ReportRequest{State: tasks.Idle})
		equal(s, s.status("queued").State, tasks.Starting)
	})
}

// A commit is two syncs, which take 5 ms or more each on macOS.
func TestAToolCallCostsNoCommit(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting, agent)
		report := func(state pane.State, text string) {
			s.change(func() {
				child.status.Report = pane.Report{Seq: child.status.Report.Seq + 1, State: state, Source: pane.FromOSC, Text: text}
			})
			s.settle()
		}
		report(pane.Working, "")
		before := s.stored()
		do(s.by(child.id), wire.Hook, harness.Event{ToolStarted: "Bash"})
		report(pane.Working, "Running make")
		do(s.by(child.id), wire.Hook, harness.Event{ToolEnded: "Bash"})
		equal(s, reflect.DeepEqual(s.stored(), before), true)
		s.ledger.withLock(func() { equal(s, s.ledger.registry.Child(child.id).Report.Text, "Running make") })

		s.crash() // the holder tells the next daemon
		s.settle()
		s.ledger.withLock(func() { equal(s, s.ledger.registry.Child(child.id).Report.Text, "Running make") })
		report(pane.NeedsInput, "Allow?")
		report(pane.NeedsInput, "And this?")
		equal(s, s.stored().Report.Text, "And this?")
	})
}
