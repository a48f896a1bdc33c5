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
	s.called("link", 1)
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
	s.called("remove", 1)
	s.crash()
	s.called("remove", 2)
}

func TestCancellingEndsTheLookAtAWorktree(t *testing.T) {
	s := newStage(t)
	defer s.host.hold("inspect")()
	s.run("job", inWorktree).exit(pane.Exit{Tail: "output"})
	s.called("inspect", 1)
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
		s.called("start", 1)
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
