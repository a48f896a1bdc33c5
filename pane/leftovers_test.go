//go:build linux

package pane

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
)

// leaves starts a child, and ends whatever it leaves behind once the test is over.
func leaves(t *testing.T, script string) child {
	t.Parallel()
	c := start(t, shell(script))
	t.Cleanup(func() { c.check(EndLeftovers(context.WithoutCancel(t.Context()), c.dir, 0)) })
	return c
}

func (c child) awaitLeftovers(want ...int) {
	c.Helper()
	slices.Sort(want)
	eventually(c, fmt.Sprint("the leftovers are ", want), func() bool { return slices.Equal(Leftovers(c.dir), want) })
}

func (c child) endLeftovers(grace time.Duration, pids ...int) {
	c.Helper()
	c.check(EndLeftovers(c.Context(), c.dir, grace))
	for _, pid := range pids {
		equal(c, "what is left of a leftover", commandLine(pid), "")
	}
	equal(c, "leftovers", len(Leftovers(c.dir)), 0)
}

func TestLeftoversAreListedAndEnded(t *testing.T) {
	c := leaves(t, `
		sleep 60 &
		sh -c 'trap "" HUP; echo nohup $$; exec sleep 60' &
		setsid sh -c 'sleep 60 & echo below $!; echo detached $$; wait' &
		setsid "$0" _daemon & echo daemon $!
		read go`)
	nohup, detached, below, daemon := c.awaitPID("nohup"), c.awaitPID("detached"), c.awaitPID("below"), c.awaitPID("daemon")
	defer func() { _ = syscall.Kill(daemon, syscall.SIGKILL) }()
	eventually(t, "the daemon runs", func() bool { return strings.Contains(commandLine(daemon), "\x00_daemon\x00") })
	equal(t, "leftovers of a running child", len(Leftovers(c.dir)), 0)
	c.check(EndLeftovers(t.Context(), c.dir, 0))
	c.press("Enter")
	equal(t, "code", c.awaitExit().Code, 0)
	c.awaitLeftovers(nohup, detached, below)
	c.awaitHolderGone()
	c.endLeftovers(time.Hour, nohup, detached, below)
	equal(t, "the daemon lives", commandLine(daemon) != "", true)
}

func TestLeftoversAreKilledAfterTheGrace(t *testing.T) {
	c := leaves(t, `setsid sh -c '(trap "" HUP TERM; exec sh -c "echo stubborn \$\$; exec sleep 60") & wait' & read go`)
	stubborn := c.awaitPID("stubborn")
	c.press("Enter")
	c.awaitExit()
	ctx, cancel := context.WithCancel(t.Context())
	interrupted := make(chan error)
	go func() { interrupted <- EndLeftovers(ctx, c.dir, time.Hour) }()
	c.awaitLeftovers(stubborn) // it is not forgotten when its parent goes
	cancel()
	failsAs(t, <-interrupted, context.Canceled)
	c.endLeftovers(50*time.Millisecond, stubborn)
}

func TestLeftoversOfAKilledHolder(t *testing.T) {
	c := leaves(t, `trap '' HUP; (sleep 60 & echo orphan $!); echo holder $PPID; exec sleep 60`)
	pid, orphan := c.status().PID, c.awaitPID("orphan")
	c.check(syscall.Kill(c.awaitPID("holder"), syscall.SIGKILL))
	c.awaitLeftovers(pid, orphan)
	c.endLeftovers(time.Hour, pid, orphan)
}

func TestLeftoversOfALostChildThatIsGone(t *testing.T) {
	if group, _ := os.ReadFile("/proc/self/autogroup"); len(group) == 0 {
		t.Skip("this kernel does not number its sessions")
	}
	c := leaves(t, `sh -c 'trap "" HUP; echo nohup $$; exec sleep 60' & echo holder $PPID; read never`)
	nohup := c.awaitPID("nohup")
	c.check(syscall.Kill(c.awaitPID("holder"), syscall.SIGKILL))
	c.awaitLeftovers(nohup)
	c.endLeftovers(time.Hour, nohup)
}

func TestAReusedPIDIsNoLeftover(t *testing.T) {
	other := leaves(t, `echo holder $PPID; read go`)
	pid := other.status().PID
	id, _ := proc.Identify(pid)
	boot, tick, _ := strings.Cut(id.Start, "/")
	for _, start := range []string{boot + "/1", "another-boot/" + tick} {
		f := folder.Dir(t.TempDir())
		other.check(f.WriteProcesses(proc.Record{
			Session: other.awaitPID("holder"), SessionMark: start, Processes: []proc.Identity{{PID: pid, Start: start}},
		}))
		other.check(EndLeftovers(t.Context(), string(f), 0))
		equal(t, "leftovers", len(Leftovers(string(f))), 0)
	}
	other.press("Enter")
	equal(t, "code", other.awaitExit().Code, 0)
	_, err := os.Stat(folder.Dir(other.dir).Path(folder.ProcessesFile))
	failsAs(t, err, os.ErrNotExist)
}

func BenchmarkNoLeftovers(b *testing.B) {
	c := start(b, shell(`true`))
	c.awaitExit()
	for b.Loop() {
		Leftovers(c.dir)
	}
}
