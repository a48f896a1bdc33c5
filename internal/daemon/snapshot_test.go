package daemon

import (
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func (s *stage) recent() wire.Snapshot { return do(s, wire.List, wire.ListRequest{Recent: true}) }

func TestSuccessesDoNotPushAFailureOutOfSight(t *testing.T) {
	s := newStage(t)
	failed := s.ran("failure", 1)
	s.check(s.ledger.apply(func(now time.Time) {
		for range recentlyEnded {
			later, err := s.ledger.registry.Run(now, tasks.Caller{Herd: defaultHerd, Party: tasks.Person}, tasks.ChildSpec{}, *launchOf("").Task)
			s.check(err)
			s.ledger.registry.Exited(now.Add(time.Second), later.Child, tasks.Exit{})
		}
	}))
	equal(s, s.recent().Children[0].Name, "failure")
	equal(s, s.recent().Older, 0)
	do(s, wire.Collect, refs(failed.ID))
	equal(s, s.recent().Older, 1)
}

func TestTheRowOfAnEndedChildIsKeptUntilItChanges(t *testing.T) {
	s := newStage(t)
	s.run("job").exit(pane.Exit{Tail: "output"})
	task := s.wait("job")
	equal(s, s.recent().Children[0].LastTask.Collected, false)
	do(s, wire.Collect, refs(task.ID))
	equal(s, s.recent().Children[0].LastTask.Collected, true)
}
