//go:build linux

package durability

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/testing/rig"
	"shepherd/pane"
	"shepherd/tasks"
)

func (m machine) pidIn(file string) int { return must(strconv.Atoi(m.written(file))) }

func TestCloseEndsAStubbornFamilyAndNothingElse(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "SHEPHERD_CLOSE_GRACE=200ms")
	stubborn := m.spawn("stubborn", shell(`trap '' HUP TERM
		(setsid sh -c 'echo $$ >orphan; exec sleep 600' &)
		read _; shepherd spawn sibling -- cat; echo started; sleep 600`)...)
	orphan := m.pidIn("orphan")
	// The child's own command starts the next daemon, and that one a holder.
	m.Run("daemon", "stop")
	m.enter(stubborn)
	m.revived()
	m.see("stubborn", "^started$")
	daemon, sibling := m.daemon(), m.child("sibling")

	m.Run("close", "stubborn")
	equal(m, "the child lives", alive(stubborn.PID), false)
	equal(m, "its setsid grandchild lives", alive(orphan), false)
	equal(m, "the daemon", m.daemon(), daemon)
	equal(m, "the sibling lives", alive(sibling.PID), true)
}

func TestBackgroundProcessDoesNotHoldUpTheExit(t *testing.T) {
	m := newMachine(t)
	result := m.Try("run", "--wait", "--", "sh", "-c", `trap '' HUP; sleep 600 & echo $! >pid; exit 3`)
	left := m.pidIn("pid")
	defer m.kill(left)
	equal(m, "the status", result.Status, 3)
	equal(m, "the background process lives", alive(left), true)
}

func TestTwentyFirstCommandsStartOneDaemon(t *testing.T) {
	m := newMachine(t)
	var results []<-chan rig.Result
	for i := range 20 {
		results = append(results, m.background("spawn", fmt.Sprint("child", i), "--", "cat"))
	}
	for _, result := range results {
		equal(m, "a complaint", (<-result).Err, "")
	}
	daemon, holders := m.daemon(), m.playing(pane.HolderVerb)
	equal(m, "the daemons", fmt.Sprint(m.playing(pane.DaemonVerb)), fmt.Sprint([]int{daemon}))
	equal(m, "the number of holders", len(holders), 20)
	for _, holder := range holders {
		equal(m, "a holder's parent", statusField(holder, "PPid"), strconv.Itoa(daemon))
	}
}

func TestDaemonKeepsNoPipeOfItsStarter(t *testing.T) {
	m := newMachine(t)
	reader, writer, err := os.Pipe()
	m.check(err)
	defer reader.Close()
	first := m.Command("shepherd", "spawn", "child", "--", "cat")
	first.ExtraFiles = []*os.File{writer}
	m.check(first.Run())
	m.check(writer.Close())
	m.check(reader.SetReadDeadline(time.Now().Add(rig.Patience)))
	_, err = io.ReadAll(reader)
	m.check(err)
}

// busyHome has children of every temper, a blocked command and a notify command that hangs.
func busyHome(t *testing.T) machine {
	m := newMachine(t)
	m.Env = append(m.Env, "SHEPHERD_CLOSE_GRACE=500ms", "SHEPHERD_NOTIFY=echo >"+m.path("notified")+"; sleep 600")
	m.spawn("plain", "cat")
	m.spawn("insistent", shell(`trap '' HUP TERM; shepherd ask shepherd 'Hello?'; while :; do shepherd recv; done`)...)
	m.Run("run", "--name", "running", "--", "cat")
	m.Run("run", "--after", "running", "--", "cat")
	m.written("notified")
	m.start("events", "events", "-f")
	m.written("events")
	return m
}

func TestShutdownLeavesNoProcess(t *testing.T) {
	m := busyHome(t)
	m.Run("shutdown")
	m.empty()
}

func TestShutdownOutlastsACrash(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "SHEPHERD_CLOSE_GRACE=1h")
	slow := m.spawn("slow", shell(`trap 'echo >asked' HUP; echo up; until read _; do :; done`)...)
	m.see("slow", "^up$")
	daemon, shutdown := m.daemon(), m.background("shutdown")
	m.written("asked")
	m.kill(daemon)
	m.revived()
	m.enter(slow)
	equal(m, "the shutdown", <-shutdown, rig.Result{})
	m.empty()
}

func TestDeletedHomeLeavesNoProcessAndStaysDeleted(t *testing.T) {
	m := busyHome(t)
	m.check(os.RemoveAll(string(m.Home)))
	m.empty()
	_, err := os.Stat(string(m.Home))
	equal(m, "the home is gone", os.IsNotExist(err), true)
	m.match(contents(m.path("events")), "^shepherd: the home .* was deleted$")
}

func TestShutdownEndsTheChildrenOfAStoreThatIsGone(t *testing.T) {
	m := newMachine(t)
	child := m.spawn("child", shell(`echo my output; cat`)...)
	m.see("child", "my output")
	m.Run("daemon", "stop")
	m.check(os.Remove(m.Home.Store()))
	m.Run("shutdown")
	m.empty()
	m.match(must(pane.Read(m.Home.Child(child.ID), 0)), "my output")
}

func TestUnusedDaemonLeavesByItself(t *testing.T) {
	m := newMachine(t)
	m.Exec(nextVersion(t), "run", "--name", "job", "--wait", "--", "echo", "a result")
	m.empty()
	equal(m, "the result", m.Run("result", "job"), "a result")
}

func TestStoppedHolderHoldsUpNoOtherChild(t *testing.T) {
	m := newMachine(t)
	holder := holderOf(m.spawn("frozen", "cat"))
	m.signal(holder, syscall.SIGSTOP)
	closed := m.background("close", "frozen")
	m.Until(`"closing":true|"state":"exited"`, "status", "frozen", "--json")
	m.match(m.Run("run", "--wait", "--", "echo", "fine"), "fine")
	// The daemon continues it too, if this is slow to.
	_ = syscall.Kill(holder, syscall.SIGCONT)
	equal(m, "the close", (<-closed).Status, 0)
	equal(m, "the state", m.child("frozen").State, tasks.Exited)
}

func TestDaemonLogIsBounded(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "SHEPHERD_NOTIFY=exit 9")
	asker := m.spawn("asker", shell(`read _; shepherd ask shepherd 'Hello?'; cat`)...)
	m.check(os.WriteFile(m.Home.Log(), []byte(strings.Repeat("an old line\n", 200_000)), 0o600))
	m.enter(asker)
	m.eventually("the failure is logged", func() bool { return strings.HasSuffix(contents(m.Home.Log()), "exit status 9\n") })
	equal(m, "the log is under 1 MiB", len(contents(m.Home.Log())) < 1<<20, true)
}
