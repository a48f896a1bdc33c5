package daemon

import (
	"fmt"
	"testing"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestOnlyThePersonSteers(t *testing.T) {
	simulate(t, func(s *stage) {
		for _, caller := range []*stage{s.by(s.run("kid").id), s.asOwner("lead")} {
			refused(caller, wire.Steer, tasks.Steering{Paused: new(true)}, "only the person")
		}
		equal(s, s.herd().Paused, false)
	})
}

func TestAPauseReachesThoseWhoWatchAndWait(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("first")
		s.run("second", after("first"))
		s.settle()
		watch := open(s, wire.Watch, wire.WatchRequest{Version: do(s, wire.List, wire.ListRequest{}).Version})
		held := open(s, wire.AwaitPause, do(s, wire.Bind, refs("second")))
		held.stillWaits()
		do(s, wire.Steer, tasks.Steering{Paused: new(true)})
		equal(s, fmt.Sprint(watch.answer().Paused), "[default]")
		held.answer()
	})
}

func TestAHoldIsNewsOnceInABatch(t *testing.T) {
	simulate(t, func(s *stage) {
		do(s, wire.Steer, tasks.Steering{Paused: new(true)})
		news := func(name string) bool {
			return do(s, wire.IsNews, wire.Ref{Ref: do(s, wire.Launch, launchOf(name)).Task.ID})
		}
		for i := range 4 {
			equal(s, news(fmt.Sprint("job", i)), i == 0)
			s.pass(batchGap / 2)
		}
		s.pass(batchGap)
		equal(s, news("later"), true)
	})
}

func TestAChildsHigherLimitDoesNotOutlastThePersonsNextRun(t *testing.T) {
	simulateEach(t, map[string][2]int{"higher": {9, 4}, "lower": {2, 2}}, func(s *stage, limits [2]int) {
		plain := limited(wire.Limits{MaxRunning: 4, Queues: true})
		s.by(s.run("kid", plain).id).run("below", limited(wire.Limits{MaxRunning: limits[0], FromFlag: true, Rank: 4, Queues: true}))
		s.run("next", plain)
		equal(s, s.herd().MaxRunning, limits[1])
	})
}

func TestFailFastEndsWithALaterFailure(t *testing.T) {
	simulate(t, func(s *stage) {
		good, bad, _ := s.run("good"), s.run("bad"), s.run("slow")
		wait := open(s, wire.Wait, wire.WaitRequest{Tasks: do(s, wire.Bind, refs("slow", "bad", "good")).Refs, FailFast: true})
		good.exit(pane.Exit{})
		wait.stillWaits()
		bad.exit(pane.Exit{Code: 1})
		equal(s, len(wait.answer().Tasks), 2)
	})
}

func TestStatesChooseAcrossPages(t *testing.T) {
	const many = tasks.PageSize + 5
	s := newStage(t)
	do(s, wire.Steer, tasks.Steering{Paused: new(true)})
	s.run("job0")
	for i := 1; i < many; i++ {
		s.run(fmt.Sprint("job", i), after(fmt.Sprint("job", i-1)))
	}
	equal(s, len(do(s.asOwner("lead"), wire.CancelIn, []tasks.State{tasks.Queued})), 0)
	equal(s, len(do(s, wire.CancelIn, []tasks.State{tasks.Queued})), many)

	// What is cancelled again meanwhile is not chosen a second time.
	request := wire.PageRequest{States: []tasks.State{tasks.Cancelled}}
	page := do(s, wire.Choose, request)
	do(s, wire.Retry, again("job0"))
	do(s, wire.Cancel, refs("job0"))
	request.Cursor = *page.Next
	equal(s, len(page.Items)+len(do(s, wire.Choose, request).Items), many)

	equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{States: request.States}}).Tasks), many+1)
}
