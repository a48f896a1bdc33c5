package daemon

import (
	"strings"
	"testing"

	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

const childPID = 7

// leave ends a child, but for these processes.
func (c *fakeChild) leave(exit pane.Exit, pids ...int) {
	c.change(func() { c.status.PID, c.left, c.status.Exit = childPID, pids, &exit })
}

func TestAWorktreeStaysUnderWhatItsChildLeftRunning(t *testing.T) {
	s := newStage(t)
	s.run("job", inWorktree).leave(pane.Exit{}, childPID+1)
	equal(s, s.wait("job").Changes, noChanges)
	cleared := do(s, wire.Clear, wire.ClearRequest{Selection: selection("job")})
	equal(s, strings.Contains(strings.Join(cleared.Kept, ""), "shepherd close job"), true)
	equal(s, s.host.times("remove worktree"), 0)

	do(s, wire.Close, selection("job"))
	equal(s, len(do(s, wire.Clear, wire.ClearRequest{Selection: selection("job")}).Children), 1)
}

func TestALostChildThatStillRunsIsNotStartedTwice(t *testing.T) {
	s := newStage(t)
	s.run("job").leave(pane.Exit{Evicted: true}, childPID)
	equal(s, s.wait("job").State, tasks.Failed)
	refused(s, wire.Retry, again("job"), "job still runs without its holder")
	do(s, wire.Close, selection("job"))
	equal(s, len(do(s, wire.Retry, again("job")).Notes), 0)
}

func TestARetrySaysHowToEndWhatTheLastAttemptLeft(t *testing.T) {
	s := newStage(t)
	first := s.run("job")
	first.leave(pane.Exit{Code: 1}, childPID+1)
	s.wait("job")
	equal(s, strings.HasSuffix(strings.Join(do(s, wire.Retry, again("job")).Notes, ""), "shepherd close "+first.id), true)
	do(s, wire.Close, selection(first.id))
	equal(s, len(first.Leftovers()), 0)
	equal(s, s.status("job").Ended(), false)
}
