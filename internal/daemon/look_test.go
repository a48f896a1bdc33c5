package daemon

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/statusline"
	"shepherd/tasks"
)

func TestAWatchOfOneChildIsNotWokenByItsNeighbour(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child")
		request := wire.WatchRequest{Child: child.id}
		request.Version = do(s, wire.Watch, request).Version
		watch := open(s, wire.Watch, request)
		s.run("neighbour")
		watch.stillWaits()
		s.tell(child, pane.Idle)
		watch.answer()
	})
}

func TestAWatchOfTasksHasEachOfTheirChildrenOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("ours")
		s.inHerd("other").run("theirs")
		ids := []string{s.status("ours").Task.ID, s.inHerd("other").status("theirs").Task.ID, "cleared"}
		equal(s, len(do(s, wire.Watch, wire.WatchRequest{Tasks: ids}).Children), 1)
	})
}

func TestFollowingEventsWaitsForTheNext(t *testing.T) {
	simulate(t, func(s *stage) {
		follow := open(s, wire.FollowEvents, wire.EventsRequest{})
		follow.stillWaits()
		s.send(tasks.Person, "note")
		equal(s, follow.answer()[0].Type, "message.sent")
	})
}

func TestCountsAndListsLeaveOutWhatIsNotTheirs(t *testing.T) {
	simulate(t, func(s *stage) {
		other := s.inHerd("other")
		other.run("busy")
		other.run("queued", after("busy"))
		s.run("closing", lasting)
		s.host.hold("end")
		open(s, wire.Close, selection("closing"))
		equal(s, do(s, wire.Counts, wire.Scope{}), statusline.Counts{})
		equal(s, len(do(other, wire.Tasks, wire.TasksRequest{Uncollected: true})), 0)

		s.ran("job", 1)
		do(s, wire.Retry, again("job"))
		equal(s, len(do(s, wire.ChildPage, wire.PageRequest{}).Items), 2)
	})
}

func TestAnEndedChildDoesNotShowItsLastReport(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child")
		do(s.by(child.id), wire.Report, wire.ReportRequest{State: tasks.Working, Text: "compiling"})
		s.end(child, 0)
		equal(s, s.status("child").Detail, "")
	})
}

func TestAWaitHasNoNegativeLengthAfterAStepOfTheClock(t *testing.T) {
	s := newScene(t, t.TempDir())
	if got := (views{registry: s.registry}).openTask(s.victims, s.began.Add(-time.Hour)).Milliseconds; got != 0 {
		t.Errorf("it has waited for %d ms", got)
	}
}

func TestAPreviewIsCutBetweenCharacters(t *testing.T) {
	start := strings.Repeat("x", maxPreview-1)
	if got := preview(start + "é and more"); got != start+"…" {
		t.Errorf("it ends in %q", got[len(start):])
	}
}
