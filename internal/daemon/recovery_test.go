package daemon

import (
	"strings"
	"testing"
	"time"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestGitIsNotAskedAgainForAChildThatHasAHolder(t *testing.T) {
	s := newStage(t)
	release := s.host.hold("link")
	begin(s, wire.Launch, launchOf("job", inWorktree, within(time.Hour)))
	s.called("link")
	s.host.child(s.status("job").ID).exit(pane.Exit{At: time.Now()})
	s.stop()
	release()
	s.start()
	equal(s, s.wait("job").State, tasks.Completed)
	equal(s, s.host.times("make worktree"), 1)
}

func TestTheNextDaemonRemovesWhatAClearHadForgotten(t *testing.T) {
	s := newStage(t)
	s.ran("one", 0)
	s.ran("two", 0)
	s.host.hold("remove")
	begin(s, wire.Clear, wire.ClearRequest{Selection: wire.Selection{All: true}})
	s.called("remove")
	s.crash()
	s.host.until(s.ctx, func() bool { return s.host.count("remove") > 1 })
	equal(s, s.host.times("remove"), 2)
}

func TestCancellingEndsTheLookAtAWorktree(t *testing.T) {
	s := newStage(t)
	defer s.host.hold("inspect")()
	s.run("job", inWorktree).exit(pane.Exit{Tail: "output"})
	s.called("inspect")
	do(s, wire.Cancel, refs("job"))
	task := s.wait("job")
	equal(s, [2]string{string(task.State), task.Result}, [2]string{"cancelled", "output"})
	equal(s, strings.HasPrefix(task.Changes, "could not be inspected"), true)
	equal(s, s.host.times("remove worktree"), 0)
}

func TestClosingNamesALaunchThatHangs(t *testing.T) {
	simulate(t, func(s *stage) {
		defer s.host.hold("start")()
		begin(s, wire.Launch, launchOf("job"))
		s.called("start")
		refused(s, wire.Close, selection("job"), "job has not ended: its launch")
	})
}

func TestALaunchCountsTheChildrenThatWaitForRoom(t *testing.T) {
	s := newStage(t)
	s.ledger.withLock(func() {
		s.supervisor.room = make(chan struct{}, 1)
		s.supervisor.supervised["admitted a moment ago"] = &supervision{}
	})
	refused(s, wire.Launch, launchOf("job"), "limit on open files")
}

func TestARepeatedClearLeavesANamesakesWorktree(t *testing.T) {
	simulate(t, func(s *stage) {
		s.change(func() { s.host.work = "1 commit" })
		s.ran("job", 0, inWorktree)
		s.ran("job", 0, inWorktree)
		forced := wire.ClearRequest{Selection: selection("job"), Force: true}
		do(s.repeating(), wire.Clear, forced)
		s.crash()
		equal(s, len(do(s.repeating(), wire.Clear, forced).Children), 1)
		equal(s, s.host.times("remove worktree"), 1)
	})
}

func TestAnAskersGraceBeginsOnceItCanConnect(t *testing.T) {
	simulate(t, func(s *stage) {
		asker := s.run("asker", lasting)
		do(s, wire.Reply, letter(s.by(asker.id).ask(tasks.Person, true).Ref, "yes"))
		s.stop()
		time.AfterFunc(2*askerGrace, s.host.hold("adopt"))
		s.start()
		equal(s, s.by(asker.id).peek(), "")
	})
}

func TestARefusedLaunchLeavesTheNotifyCommandItsSurroundings(t *testing.T) {
	simulate(t, func(s *stage) {
		s.run("first", limited(wire.Limits{Notify: "old", NotifyDir: "/old"}))
		mend := s.refuseWrites()
		refused(s, wire.Launch, launchOf("second", limited(wire.Limits{Notify: "new", NotifyDir: "/new"})), "cannot write")
		mend()
		s.ledger.withLock(func() { equal(s, s.publisher.notifyAs[defaultHerd].dir, "/old") })
	})
}
