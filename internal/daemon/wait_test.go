package daemon

import (
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/mailbox"
	"shepherd/tasks"
)

func TestAChildShowsAsIdleOnlyWhileItIsBlocked(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.by(s.run("child", lasting).id)
		before := do(s, wire.List, wire.ListRequest{}).Version
		refused(child.hungUp(), wire.Recv, wire.RecvRequest{}, "canceled")
		equal(s, do(s, wire.List, wire.ListRequest{}).Version, before)

		recv := open(child, wire.Recv, wire.RecvRequest{Kind: mailbox.Question})
		s.send("child", "a note, which wakes it in vain")
		recv.stillWaits()
		equal(s, s.status("child").State, tasks.Idle)
		recv.hangUp()
		equal(s, s.status("child").State, tasks.Working)
	})
}

func TestAWaitSeesWhatItsOwnBlockingBringsAbout(t *testing.T) {
	simulate(t, func(s *stage) {
		child := s.run("child", lasting)
		open(s.by(child.id), wire.AwaitState, wire.StateRequest{Child: child.id, States: []tasks.ProcessState{tasks.Idle}}).answer()
	})
}

func TestOnlyAWaitWithATimeoutMayCloseACycle(t *testing.T) {
	simulate(t, func(s *stage) {
		first, second := s.by(s.run("first").id), s.by(s.run("second").id)
		open(first, wire.Wait, waitFor(s.status("second").Task.ID))
		closing := waitFor(s.status("first").Task.ID)
		refused(second, wire.Wait, closing, "deadlock")
		refused(second.with(func(r *wire.Request) { r.Timeout = time.Second }), wire.Wait, closing, "timed out")
	})
}

func TestOnlyAPatientWaitOutlastsAQuestion(t *testing.T) {
	simulate(t, func(s *stage) {
		over, asker := s.ran("over", 0), s.run("asker")
		both := waitFor(over.ID, s.status("asker").Task.ID)
		hasty := open(s, wire.Wait, both)
		both.Patient = true
		patient := open(s, wire.Wait, both)
		s.by(asker.id).ask(tasks.Person, false)
		patient.stillWaits()
		equal(s, hasty.answer().Needed != "", true)
		equal(s, len(hasty.answer().Tasks), 0)
	})
}

func TestAWaitIsForTasksOfTheHerdEachOnce(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.ran("job", 0)
		equal(s, len(do(s, wire.Bind, refs("job", job.ID)).Refs), 1)
		refused(s.inHerd("other"), wire.Wait, waitFor(job.ID), "was cleared")
		do(s, wire.Clear, wire.ClearRequest{Selection: selection("job")})
		refused(s, wire.Wait, waitFor(job.ID), "was cleared")
	})
}

func TestNoOutcomeIsShownBeforeTheLookIsOver(t *testing.T) {
	simulate(t, func(s *stage) {
		job := s.run("job", inWorktree)
		release := s.host.hold("inspect")
		s.end(job, 0)
		result := open(s, wire.Result, wire.Ref{Ref: "job"})
		exit := open(s, wire.AwaitState, wire.StateRequest{Child: job.id, States: []tasks.ProcessState{tasks.Exited}})
		closing := open(s, wire.Close, selection("job"))
		result.stillWaits()
		exit.stillWaits()
		closing.stillWaits()
		release()
		equal(s, result.answer().State, tasks.Completed)
		exit.answer()
	})
}

func TestAResultKeepsToTheTaskThatItFirstFound(t *testing.T) {
	simulate(t, func(s *stage) {
		worker := s.run("worker", lasting, inWorktree)
		first := s.take(worker, tasks.TaskSpec{})
		release := s.host.hold("inspect")
		done := open(s.by(worker.id), wire.Done, completed)
		result := open(s, wire.Result, wire.Ref{Ref: "worker"})
		do(s, wire.Delegate, wire.DelegateRequest{Child: "worker", Task: tasks.TaskSpec{Text: "more"}})
		s.pass(finishPatience)
		equal(s, done.answer().Phase, tasks.Finishing)
		release()
		equal(s, result.answer().ID, first.ID)
	})
}
