//go:build linux

package durability

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/tasks"
)

// freeze stops a process, and returns once it is stopped.
func (m machine) freeze(pid int) (thaw func()) {
	m.signal(pid, syscall.SIGSTOP)
	m.eventually("it is stopped", func() bool { return statusField(pid, "State") == "T" })
	return func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
}

func TestWhatCameInTimeCountsWhoeverWasStopped(t *testing.T) {
	const timeout = 6 * time.Second
	for _, stopped := range []string{"daemon", "holder"} {
		t.Run(stopped, func(t *testing.T) {
			m := newMachine(t)
			m.Env = append(m.Env, "SHEPHERD_MAX_RUNNING=0")
			earliest := time.Now().Add(timeout)
			const gate = "until [ -e go ]; do sleep 0.05; done; "
			for name, command := range map[string][]string{
				"exit":   shell(gate + "echo in time"),
				"socket": shell(gate + "shepherd done 'in time' & echo >socket; cat"),
				"outbox": sandboxed(shell(gate + "shepherd done 'in time'; cat")...),
				"late":   shell("until [ -e late ]; do sleep 0.05; done; echo too late"),
			} {
				m.Run(append([]string{"run", "--name", name, "--timeout", timeout.String(), "--"}, command...)...)
			}
			due, exit, late, boxed := time.Now().Add(timeout), m.child("exit"), m.child("late"), m.child("outbox")
			victim := map[string]int{"daemon": m.daemon(), "holder": holderOf(exit)}[stopped]
			thaw := m.freeze(victim)
			defer thaw()
			m.touch("go")
			m.written("socket")
			if m.gone(exit.PID); stopped == "daemon" {
				m.posted(boxed, 1)
			}
			if time.Until(earliest) < time.Second {
				t.Skip("this machine is too slow to finish before the deadline")
			}
			time.Sleep(time.Until(due))
			m.touch("late")
			if m.gone(late.PID); stopped == "daemon" {
				thaw()
			}
			for _, name := range []string{"exit", "socket", "outbox"} {
				equal(m, name+"'s result", m.Run("wait", name), "in time")
			}
			m.Try("wait", "late")
			equal(m, "the late one's state", m.task("late").State, tasks.TimedOut)
		})
	}
}

func TestAStoppedHolderIsEndedOrNamed(t *testing.T) {
	for _, verb := range [][]string{{"close", "frozen"}, {"cancel", "frozen"}, {"shutdown"}} {
		t.Run(verb[0], func(t *testing.T) {
			m := newMachine(t)
			m.Run("run", "--name", "frozen", "--", "cat")
			frozen := m.child("frozen")
			defer m.freeze(holderOf(frozen))()
			m.Run(verb...)
			m.gone(frozen.PID)
		})
	}
	t.Run("looks", func(t *testing.T) {
		m := newMachine(t)
		holder := holderOf(m.spawn("frozen", "cat"))
		defer m.freeze(holder)()
		followed, awaited := m.background("logs", "frozen", "-f"), m.background("wait", "frozen", "--output", "never")
		const named = "frozen.* holder does not answer"
		m.match(m.Run("why", "frozen"), named)
		m.match(m.Try("doctor").Out, "^fault.*"+named)
		m.refused(<-followed, named)
		m.refused(<-awaited, named)
		equal(m, "its state after being looked at", statusField(holder, "State"), "T")
	})
}

func TestATimeoutHoldsWhileTheDaemonIsStopped(t *testing.T) {
	m := newMachine(t)
	m.Run("run", "--name", "job", "--", "cat")
	defer m.freeze(m.daemon())()
	var results []<-chan rig.Result
	for _, args := range [][]string{{"wait", "job"}, {"wait", "job", "--state", "idle"}, {"wait", "job", "--output", "never"}, {"recv"}} {
		results = append(results, m.background(append(args, "--timeout", "1s")...))
	}
	for _, result := range results {
		equal(m, "the status", (<-result).Status, wire.StatusTimeout)
	}
}

func TestFewDescriptorsRefuseALaunchFirst(t *testing.T) {
	m := newMachine(t)
	m.Exec("sh", "-c", "ulimit -n 64; shepherd send shepherd hello")
	var names []string
	for i := range 22 {
		name := fmt.Sprint("child", i)
		if result := m.Try("spawn", name, "--", "sh", "-c", "shepherd recv --kind note & shepherd recv --kind task & wait"); result.Status != 0 {
			m.refused(result, "limit on open files")
		} else {
			names = append(names, name)
		}
	}
	equal(m, "the number of rows", strings.Count(m.Run("ls"), "\n")+1, len(names))
	// Half of those calls have no room to wait in the daemon.
	for _, name := range names {
		m.Run("send", name, "a note")
		m.see(name, "^a note$")
	}
	m.Run("close", names[0])
	m.Run("shutdown")
	m.empty()
}

func TestTheStartersUmaskBindsNoLaterLaunch(t *testing.T) {
	m := newMachine(t)
	m.moveHome(m.Root + "/deep/er/state")
	m.Exec("sh", "-c", "umask 177; shepherd send shepherd hello")
	equal(m, "the child's mask", m.Exec("sh", "-c", "umask 022; shepherd run --wait -- sh -c umask"), "0022")
	equal(m, "the folders that their owner cannot enter", m.Exec("find", m.Root+"/deep", "-type", "d", "!", "-perm", "-700"), "")
}

func TestACommandThatWaitsOutwaitsAStoppedDaemon(t *testing.T) {
	m := newMachine(t)
	m.Run("run", "--name", "job", "--", "true")
	thaw := m.freeze(m.daemon())
	defer thaw()
	var waits []chan rig.Result
	for _, args := range [][]string{{"wait", "job"}, {"run", "--wait", "--", "true"}} {
		over := make(chan rig.Result, 1)
		go func() { over <- m.Try(args...) }()
		waits = append(waits, over)
	}
	m.Try("daemon", "status")
	m.refused(m.Try("ls"), "does not answer")
	thaw()
	for _, over := range waits {
		equal(m, "its status", (<-over).Status, 0)
	}
}
