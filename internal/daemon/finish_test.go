package daemon

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestATaskFinishesBeforeItsSuccessorsStart(t *testing.T) {
	s := newStage(t)
	worker := s.run("worker", lasting, inWorktree)
	first := s.take(worker, tasks.TaskSpec{})
	second := do(s, wire.Delegate, wire.DelegateRequest{Child: "worker", Task: tasks.TaskSpec{Text: "more"}})
	s.run("dependant", after(first.ID))

	release := s.host.hold("inspect")
	done := begin(s.by(worker.id), wire.Done, tasks.Completion{State: tasks.Completed, Result: "did it"})
	s.called("inspect")
	all := do(s, wire.Tasks, wire.TasksRequest{})
	equal(s, [3]tasks.State{all[0].State, all[1].State, all[2].State}, [3]tasks.State{tasks.Running, tasks.Queued, tasks.Queued})
	equal(s, all[0].Phase, tasks.Finishing)
	refused(s.by(worker.id), wire.Done, tasks.Completion{State: tasks.Failed}, "already completed")

	s.host.change(func() { s.host.work = "1 commit" })
	release()
	s.check(<-done)
	outcome := s.wait(first.ID)
	equal(s, outcome.Result+"; "+outcome.Changes, "did it; 1 commit")
	equal(s, s.status("worker").Task.ID, second.ID)
	s.until("dependant", wire.Child.Started)
}

func TestFinishingOutlastsACloseAndACrash(t *testing.T) {
	s := newStage(t)
	worker := s.run("worker", lasting, inWorktree)
	s.take(worker, tasks.TaskSpec{})
	release := s.host.hold("inspect")
	impatient := s.with(func(r *wire.Request) { r.Timeout = 1 })
	equal(s, do(impatient.by(worker.id), wire.Done, tasks.Completion{State: tasks.Completed}).Phase, tasks.Finishing)
	refused(impatient, wire.Close, selection("worker"), "timed out")
	s.until("worker", wire.Child.Ended)
	s.crash()
	release()
	equal(s, s.wait("worker").State, tasks.Completed)
}

func TestTheNextTaskWaitsForTheLookAtOneThatWasCancelled(t *testing.T) {
	s := newStage(t)
	worker := s.run("worker", lasting, inWorktree)
	first := s.take(worker, tasks.TaskSpec{})
	do(s, wire.Delegate, wire.DelegateRequest{Child: "worker", Task: tasks.TaskSpec{Text: "more"}})
	release := s.host.hold("inspect")
	do(s, wire.Cancel, refs(first.ID))
	worker.report(pane.Idle)
	s.until("worker", func(c wire.Child) bool { return c.State == tasks.Idle })
	equal(s, s.status("worker").Task.State, tasks.Queued)
	release()
	s.until("worker", func(c wire.Child) bool { return c.Task.State == tasks.Created })
}

func TestAWorktreeStaysWhileAnotherChildRunsInIt(t *testing.T) {
	s := newStage(t)
	owner := s.run("owner", inWorktree)
	guest := s.run("guest", in("/trees/owner/src"))
	owner.exit(pane.Exit{})
	equal(s, s.wait("owner").Changes, noChanges)
	kept := do(s, wire.Clear, wire.ClearRequest{Selection: selection("owner"), Force: true}).Kept
	equal(s, strings.Join(kept, ""), "kept owner: another child is running in its worktree /trees/owner")
	equal(s, s.host.times("remove worktree"), 0)

	guest.exit(pane.Exit{})
	s.wait("guest")
	equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: selection("owner")}).Children), 1)
	equal(s, s.host.times("remove worktree"), 1)
}

func TestARetryMakesItsWorktreeOnlyOnceARemovalIsOver(t *testing.T) {
	simulate(t, func(s *stage) {
		s.ran("job", 1, inWorktree, within(time.Minute))
		release := s.host.hold("remove worktree")
		clearing := open(s, wire.Clear, wire.ClearRequest{Selection: selection("job")})
		// The timeout comes while the retry waits for its turn, and so shows that it waited.
		equal(s, do(s, wire.Retry, again("job")).Tasks[0].State, tasks.TimedOut)
		equal(s, s.host.times("make worktree"), 1)
		release()
		clearing.answer()
	})
}

func TestAWorktreeChildIsClearedWithAllItsTasks(t *testing.T) {
	s := newStage(t)
	s.host.change(func() { s.host.work = "1 commit" })
	worker := s.run("worker", lasting, inWorktree)
	for range 3 {
		s.take(worker, tasks.TaskSpec{})
		equal(s, do(s.by(worker.id), wire.Done, tasks.Completion{State: tasks.Completed}).State, tasks.Completed)
	}
	do(s, wire.Close, selection("worker"))
	cleared := do(s, wire.Clear, wire.ClearRequest{Selection: selection("worker")})
	equal(s, [2]int{len(cleared.Tasks), len(cleared.Kept)}, [2]int{0, 1})
	cleared = do(s, wire.Clear, wire.ClearRequest{Selection: selection("worker"), Force: true})
	equal(s, [2]int{len(cleared.Tasks), len(cleared.Children)}, [2]int{3, 1})
}

func TestAWorktreeIsLookedAtOnceForEachTaskAndByOneAtATime(t *testing.T) {
	simulate(t, func(s *stage) {
		worker := s.run("worker", lasting, inWorktree)
		s.take(worker, tasks.TaskSpec{})
		unstarted := do(s, wire.Delegate, wire.DelegateRequest{Child: "worker", Task: tasks.TaskSpec{Text: "more"}})
		release := s.host.hold("inspect")
		open(s.by(worker.id), wire.Done, completed)
		do(s, wire.Cancel, refs(unstarted.ID))
		s.settle()
		release()
		s.settle()
		equal(s, s.host.times("inspect"), 1)
		equal(s, s.host.times("remove worktree"), 0)
		s.end(worker, 0)
		equal(s, s.host.times("remove worktree"), 1)
	})
}

func TestAWorktreeThatHoldsWorkOutlivesItsChild(t *testing.T) {
	simulate(t, func(s *stage) {
		s.change(func() { s.host.work = "1 commit" })
		s.end(s.run("worker", lasting, inWorktree), 0)
		equal(s, s.host.times("remove worktree"), 0)

		// Work that the look saw counts, even if git would no longer object.
		job := s.run("job", inWorktree)
		release := s.host.hold("offer worktree")
		s.end(job, 0)
		s.change(func() { s.host.work = noChanges })
		release()
		equal(s, s.wait("job").Changes, "1 commit")
	})
}

func TestARunsWorktreeIsLookedAtAgainWhenItsAgentEnds(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job", agent, inWorktree)
		equal(s, do(s.by(job.id), wire.Done, completed).Changes, noChanges)
		s.change(func() { s.host.work = "1 commit" })
		release := s.host.hold("inspect")
		closing := open(s, wire.Close, selection("job"))
		closing.stillWaits()
		release()
		equal(s, closing.answer()[0].LastTask.Changes, "1 commit")
	})
}

func TestAWorktreeStaysForAChildThatCameDuringTheLook(t *testing.T) {
	simulate(t, func(s *stage) {
		release := s.host.hold("inspect")
		s.end(s.run("owner", inWorktree), 0)
		s.run("guest", in("/trees/owner"))
		release()
		equal(s, s.wait("owner").Changes, noChanges)
	})
}

func TestAWorktreeBelongsToTheSuccessor(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job", agent, inWorktree)
		first := do(s.by(job.id), wire.Done, tasks.Completion{State: tasks.Failed}).ID
		release := s.host.hold("inspect")
		s.end(job, 0)
		// This retry ends without a start, while the last look goes on.
		open(s, wire.Retry, again(first))
		open(s, wire.Cancel, refs("job"))
		release()
		s.settle()
		equal(s, s.wait(first).Changes, noChanges)
		removals := s.host.times("remove worktree")
		equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: selection(first), Force: true}).Children), 1)
		equal(s, s.host.times("remove worktree"), removals)
	})
}

func TestAPlanThatCannotBeReadCostsNoWorktree(t *testing.T) {
	simulate(t, func(s *stage) {
		owner, spoilt := s.run("owner", inWorktree), s.run("spoilt", lasting, inWorktree, in("/precious"))
		s.take(spoilt, tasks.TaskSpec{})
		s.damage()
		s.end(owner, 0)
		equal(s, s.wait("owner").Changes, noChanges)
		s.end(spoilt, 0)
		equal(s, strings.HasPrefix(s.wait("spoilt").Changes, "could not be inspected"), true)
		equal(s, s.host.times("remove worktree"), 0)
	})
}

func TestClearingSparesTheTracesOfWhatCameIntoUseMeanwhile(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.ran("job", 0, inWorktree)
		release := s.host.hold("remove worktree")
		clearing := open(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}})
		s.run("next", after(job.ID))
		release()
		equal(s, len(clearing.answer().Children)+s.host.times("remove"), 0)
	})
}

func TestAChildWithNoTaskStaysWithItsWorktree(t *testing.T) {
	simulate(t, func(s *stage) {
		s.change(func() { s.host.work = "1 commit" })
		s.end(s.run("worker", lasting, inWorktree), 0)
		equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: selection("worker")}).Children), 0)
	})
}

func TestTheLastLookAtAWorktreeHappensOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		release := s.host.hold("inspect")
		s.end(s.run("job", inWorktree), 0)
		open(s, wire.Cancel, refs("job"))
		release()
		s.settle()
		equal(s, s.host.times("inspect"), 1)
	})
}
