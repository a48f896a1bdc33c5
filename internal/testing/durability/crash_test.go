//go:build linux

package durability

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

func TestKilledDaemonComesBackWithAllThatItAcknowledged(t *testing.T) {
	m := newMachine(t)
	scout := m.spawn("scout", shell(`shepherd recv; shepherd ask planner 'Which flag?' --deadline 1h; cat`)...)
	m.spawn("planner", "cat")
	m.Run("delegate", "scout", "map the flow", "--timeout", "2h", "--stale-after", "1ms")
	m.Run("send", "planner", "a note")
	m.Until("stale", "status", "scout")
	view := m.Terminal(80, 24, "shepherd", "open", "scout")
	view.See("map the flow")
	before, events := m.child("scout"), m.Run("events")
	told := func() string {
		return m.Run("tasks", "--json") + m.Run("sent", "--json") + m.Run("inbox", "--peek", "--json")
	}
	toldBefore := told()

	m.crashFor(func() {
		view.Type("in the gap\r")
		view.See(`in the gap\s+in the gap`)
	})
	m.revived()

	after := m.child("scout")
	equal(m, "the pid", after.PID, scout.PID)
	after.Task.Milliseconds = before.Task.Milliseconds
	equal(m, "the episode", *after.Task.Waiting, *before.Task.Waiting)
	equal(m, "the tasks and mail", told(), toldBefore)
	equal(m, "the event log", m.Run("events"), events)
	view.Type("and after\r")
	view.See(`and after\s+and after`)
}

func TestBlockedCommandsCarryOn(t *testing.T) {
	m := newMachine(t)
	m.spawn("asker", shell(`shepherd recv; shepherd done "got $(shepherd ask helper 'Which?' --wait)"; cat`)...)
	m.spawn("boxed", sandboxed(shell(`echo "boxed got $(shepherd recv)"; cat`)...)...)
	helper := m.spawn("helper", shell(`read _; shepherd reply asker this; shepherd send shepherd hello; cat`)...)
	m.start("events", "events", "-f")
	m.Run("delegate", "asker", "ask")
	waited, received := m.background("wait", "asker"), m.background("recv", "--kind", "note")
	m.Until("waiting", "status", "asker")
	m.Run("wait", "boxed", "--state", "idle")
	// That is more in a row than a command that changes something would bear.
	for range 60 {
		m.kill(m.daemon())
		m.revived()
	}
	m.enter(helper)
	m.Run("send", "boxed", "mail")
	equal(m, "the wait", <-waited, rig.Result{Out: "got this\n"})
	equal(m, "the note", (<-received).Out, "hello\n")
	m.see("boxed", "^boxed got mail$")
	m.eventually("the follower has each event once", func() bool { return contents(m.path("events")) == m.Run("events")+"\n" })
}

func TestExitInTheGapKeepsItsStatus(t *testing.T) {
	m := newMachine(t)
	m.Run("run", "--name", "job", "--", "sh", "-c", "read _; echo last words; exit 7")
	job := m.child("job")
	holder := holderOf(job)
	m.crashFor(func() {
		m.enter(job)
		m.gone(job.PID, holder)
	})
	m.revived()
	outcome := m.task("job")
	equal(m, "the state", outcome.State, tasks.Failed)
	equal(m, "the status", *outcome.ExitCode, 7)
	m.match(outcome.Result, "last words")
}

func TestQueueGoesOnWhenTheDaemonDiesOnAnExit(t *testing.T) {
	m := newMachine(t)
	m.Run("run", "--name", "first", "--", "sh", "-c", "read _")
	m.Run("run", "--after", "first", "--", "sh", "-c", "echo ran >second")
	first, daemon := m.child("first"), m.daemon()
	// The exit is sent to a daemon that will never record it.
	m.signal(daemon, syscall.SIGSTOP)
	m.enter(first)
	m.eventually("the exit is saved", func() bool { return contents(m.Home.Child(first.ID)+"/exit") != "" })
	m.kill(daemon)
	equal(m, "the dependant's work", m.written("second"), "ran")
}

func TestDeadlinesHoldAcrossACrash(t *testing.T) {
	m := newMachine(t)
	m.spawn("slow", "cat")
	prompt := m.spawn("prompt", sandboxed(shell(`shepherd recv; echo took it; read _; shepherd done 'in time'; cat`)...)...)
	const timeout = 4 * time.Second
	earliest := time.Now().Add(timeout)
	m.Run("delegate", "prompt", "finish", "--timeout", timeout.String())
	m.see("prompt", "^took it$")
	m.Run("delegate", "slow", "never finish", "--timeout", timeout.String())
	due := time.Now().Add(timeout)
	m.crashFor(func() {
		if time.Now().After(earliest) {
			t.Skip("this machine is too slow to crash before the deadline")
		}
		m.enter(prompt)
		m.posted(prompt, 1)
		time.Sleep(time.Until(due))
	})
	equal(m, "the result that waited in the outbox", m.Run("wait", "prompt"), "in time")
	m.Try("wait", "slow")
	equal(m, "the other's state", m.task("slow").State, tasks.TimedOut)
}

func TestCrashInMidLaunchGivesOneChildOrNone(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "TOKEN="+secret, "SHEPHERD_MAX_RUNNING=0")
	m.spawn("keeper", "cat")
	began := time.Now()
	m.Run("run", "--", "true")
	usual := time.Since(began)
	for i := range 30 {
		name, daemon := fmt.Sprint("job", i), m.daemon()
		launch := m.Command("shepherd", "run", "--name", name, "--", "sh", "-c", "echo ran >>"+name)
		m.check(launch.Start())
		time.Sleep(rand.N(usual))
		if i%2 == 0 {
			_ = launch.Process.Kill()
		}
		m.kill(daemon)
		acknowledged, want := launch.Wait() == nil, ""
		if result := m.Try("wait", name); result.Status == 0 {
			want = "ran\n"
		} else if acknowledged || i%2 == 1 || result.Status != wire.StatusUsage {
			t.Fatalf("%s: %+v", name, result)
		}
		equal(m, name+"'s work", contents(m.path(name)), want)
	}
	equal(m, "the number of folders", len(must(os.ReadDir(m.Home.Children()))), len(rig.JSON[[]wire.Child](m.Rig, "ls")))
	equal(m, "the files with the environment", fmt.Sprint(m.filesWith(secret)), "[]")
}

func TestKilledHolderLosesOnlyItsOwnChild(t *testing.T) {
	m := newMachine(t)
	victim := m.spawn("victim", shell(`shepherd recv; cat`)...)
	asker := m.spawn("asker", shell(`shepherd recv; shepherd ask victim 'Well?' --wait; echo "released with $?"; cat`)...)
	m.Run("delegate", "victim", "doomed work")
	m.Run("delegate", "asker", "ask")
	m.see("victim", "^doomed work$")
	m.Until("waiting", "status", "asker")

	m.kill(holderOf(victim))
	m.see("asker", "^released with 1$")
	equal(m, "the victim's state", m.child("victim").State, tasks.Lost)
	equal(m, "its task's state", m.task("victim").State, tasks.Failed)
	m.match(m.Run("read", "victim"), "doomed work")
	equal(m, "the asker's pid", m.child("asker").PID, asker.PID)
	equal(m, "the asker's task", m.child("asker").Task.State, tasks.Running)
	m.gone(victim.PID)
}

func TestRebootKeepsRecordsResultsAndLogs(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"power cut": syscall.SIGKILL, "orderly": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Run("run", "--name", "early", "--wait", "--", "echo", "an early result")
			m.Run("run", "--name", "late", "--", "sh", "-c", `trap 'exit 0' HUP TERM; echo half way; read _`)
			m.see("late", "half way")
			m.Run("send", "late", "unread")
			processes := append([]int{m.daemon()}, m.playing(pane.HolderVerb)...)
			for _, signal := range []syscall.Signal{syscall.SIGSTOP, signal, syscall.SIGCONT} {
				for _, pid := range processes {
					_ = syscall.Kill(pid, signal)
				}
			}
			m.gone(processes...)

			m.Run("wait", "late", "--state", "lost")
			equal(m, "the unfinished task", m.task("late").State, tasks.Failed)
			equal(m, "the early result", m.Run("result", "early"), "an early result")
			m.match(m.Run("logs", "early"), "an early result")
			m.match(m.Run("logs", "late"), "half way")
			m.Run("resume", "--all")
			equal(m, "the resumed child's mail", m.child("late").Mail.Unread, 1)
		})
	}
}

// In a pid namespace, the test can hand a lost child's pid to a stranger.
func TestReusedPidIsNeverSignalled(t *testing.T) {
	m := newMachine(t)
	boot := m.namespace("--pid", "--fork", "--kill-child", "--mount-proc")
	pid := strings.TrimSpace(boot(`shepherd spawn old -- sh -c 'echo $$ >pid; echo up; cat' >/dev/null; shepherd wait old --output up >/dev/null; cat pid`))
	m.empty()
	m.match(boot(`echo $((`+pid+` - 1)) >/proc/sys/kernel/ns_last_pid
		sleep 600 & echo "pid $!"
		shepherd close old; shepherd status old --json; shepherd shutdown
		kill -USR1 $!; wait $!; kill -l $?`), `^pid `+pid+`\n.*"state":"lost".*\nUSR1$`)
}

// namespace returns a way to run scripts as the root of new namespaces, or skips the test.
func (m machine) namespace(flags ...string) func(script string) string {
	rig.Need(m.t, "unshare")
	flags = append([]string{"--map-root-user"}, flags...)
	if result := rig.Finish(m.Command("unshare", append(flags, "true")...)); result.Status != 0 {
		m.t.Skip("this machine allows no user namespace: ", result.Err)
	}
	return func(script string) string { return m.Exec("unshare", append(flags, shell(script)...)...) }
}
