package daemon

import (
	"context"
	"fmt"
	"testing"
	"time"

	"shepherd/internal/launch"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestNoCallToTheHostHoldsTheLock(t *testing.T) {
	for _, call := range []string{"keep", "sync", "make worktree", "start", "type", "end", "inspect", "remove worktree", "abandon", "confirm", "remove"} {
		t.Run(call, func(t *testing.T) {
			s := newStage(t)
			release, over := s.host.hold(call), make(chan struct{})
			go func() {
				defer close(over)
				first := s.run("first", inWorktree, func(q *wire.LaunchRequest) { q.Child.Typed = true })
				s.run("second", after("first"))
				first.report(pane.Idle)
				do(s, wire.Send, tasks.Letter{To: "first", Text: "note"})
				s.called("type")
				do(s, wire.Cancel, refs("first"))
				do(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}})
			}()
			s.called(call)
			do(s, wire.Send, tasks.Letter{To: tasks.Person, Text: "a commit"})
			release()
			<-over
		})
	}
}

func TestAChildThatWillNotEndIsNamedAndStopsNothingElse(t *testing.T) {
	simulate(t, func(s *stage) {
		deaf := s.run("deaf")
		s.host.change(func() { deaf.deaf = true })
		const named = "deaf has not ended: its holder does not answer"
		refused(s, wire.Cancel, refs("deaf"), named)
		refused(s, wire.Close, selection("deaf"), named)
		refused(s, wire.Retry, again("deaf"), named)
		refused(s, wire.Launch, launchOf("deaf"), named)
		refused(s, wire.Shutdown, wire.None{}, named)
		equal(s, s.wait("deaf").State, tasks.Cancelled)
		equal(s, s.ran("other", 0).State, tasks.Completed)

		s.host.change(func() { deaf.deaf = false })
		s.until("deaf", wire.Child.Ended)
	})
}

func TestAShutdownRefusesWorkOnlyUntilItsCallerGivesUp(t *testing.T) {
	s := newStage(t)
	s.run("slow")
	defer s.host.hold("end")()
	impatient := s.by("")
	var interrupt context.CancelFunc
	impatient.ctx, interrupt = context.WithCancel(s.ctx)
	over := begin(impatient, wire.Shutdown, wire.None{})
	s.called("end")
	refused(s, wire.Launch, launchOf("early"), "shut down")
	interrupt()
	equal(s, <-over != nil, true)
	equal(s, s.ran("late", 0).State, tasks.Completed)
}

func TestATimeoutEndsACheckout(t *testing.T) {
	simulate(t, func(s *stage) {
		defer s.host.hold("make worktree")()
		launched := do(s, wire.Launch, launchOf("job", inWorktree, within(time.Millisecond)))
		equal(s, launched.Task.State, tasks.TimedOut)
		equal(s, launched.Child.NeverRan, true)
		equal(s, s.host.times("start"), 0)
	})
}

func TestARetriedChainSharesOneEnvironmentAndOneSync(t *testing.T) {
	s := newStage(t)
	head := s.run("job0")
	for i := 1; i < 20; i++ {
		s.run(fmt.Sprint("job", i), after(fmt.Sprint("job", i-1)))
	}
	head.exit(pane.Exit{Code: 1})
	s.wait("job19")
	keeps, syncs := s.host.times("keep"), s.host.times("sync")
	request := again("job0")
	request.Env = launch.Words{"FROM=retry"}
	reran := do(s, wire.Retry, request)
	equal(s, len(reran.Tasks), 20)
	equal(s, s.host.times("keep"), keeps+1)
	equal(s, s.host.times("sync"), syncs+1)

	s.crash()
	for _, child := range reran.Children {
		s.until(child.ID, wire.Child.Started)
		holder := s.host.child(child.ID)
		s.host.change(func() { equal(s, fmt.Sprint(holder.env), "[FROM=retry]") })
		holder.exit(pane.Exit{})
	}
	equal(s, s.host.until(s.ctx, func() bool { return len(s.host.environments) == 0 }), true)
}

func TestARefusedRetryChangesNothing(t *testing.T) {
	s := newStage(t)
	head := s.run("head")
	s.run("homeless", after("head"), in("/gone"))
	head.exit(pane.Exit{Code: 1})
	do(s, wire.Collect, refs(s.wait("head").ID, s.wait("homeless").ID))
	live := s.run("live")
	var before *tasks.Child
	s.ledger.withLock(func() { before = s.ledger.registry.Child(live.id) })
	refused(s, wire.Retry, again("head"), "cannot start homeless again: the folder is gone")
	equal(s, s.status("head").ID, head.id)
	// A roll-back would have read the record anew.
	s.ledger.withLock(func() { equal(s, s.ledger.registry.Child(live.id), before) })
	equal(s, s.host.until(s.ctx, func() bool { return len(s.host.environments) == 0 }), true)
}

func TestAPageOfTheInboxHasOnlyItsOwnMessages(t *testing.T) {
	s := newStage(t)
	for range 10 {
		do(s, wire.Send, tasks.Letter{To: tasks.Person, Text: string(make([]byte, 1000)) + "x"})
	}
	page := do(s, wire.InboxPage, wire.InboxPageRequest{Size: 1500})
	equal(s, len(page.Messages), 2)
	equal(s, page.More, 8)
}
