package pane

import (
	"bytes"
	"context"
	"io"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/sys/disk"
	"shepherd/pane/internal/protocol"
)

// startAwaited starts a child with pipes, and this test for its waiter.
func startAwaited(t *testing.T, script string) child {
	spec := shell(script)
	spec.NoTTY, spec.Waiter = true, filepath.Join(t.TempDir(), "waiter")
	lock := must(disk.Lock(spec.Waiter))
	c := start(t, spec)
	t.Cleanup(func() { _ = lock.Close() })
	return c
}

func TestOutputWaitsForAWaiterThatComesAfterTheExit(t *testing.T) {
	t.Parallel()
	c := startAwaited(t, "echo out; echo err >&2")
	c.awaitExit()
	var stdout, stderr strings.Builder
	c.check(Output(context.Background(), c.dir, &stdout, &stderr))
	equal(t, "the outputs", stdout.String()+"|"+stderr.String(), "out\n|err\n")
}

func TestOutputOfAKilledHolderIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	c := startAwaited(t, "echo holder $PPID; exec head -c 1000 /dev/zero")
	holder := c.awaitPID("holder")
	c.awaitExit()
	c.check(syscall.Kill(holder, syscall.SIGKILL))
	c.awaitHolderGone()
	failsWith(t, Output(context.Background(), c.dir, io.Discard, io.Discard), "before it had passed on all the output")
}

func TestOnlyTheWaiterGetsThePipes(t *testing.T) {
	t.Parallel()
	c := start(t, shell("sleep 600"))
	failsWith(t, Output(context.Background(), c.dir, io.Discard, io.Discard), "shepherd logs")
}

func TestLostPipedChildKeepsItsLines(t *testing.T) {
	t.Parallel()
	spec := shell("echo one; echo two; echo holder $PPID; exec sleep 600")
	spec.NoTTY = true
	c := start(t, spec)
	c.check(syscall.Kill(c.awaitPID("holder"), syscall.SIGKILL))
	c.awaitHolderGone()
	if screen := c.screen(); !strings.HasPrefix(screen, "one\ntwo\nholder ") {
		t.Errorf("the screen:\n%s", screen)
	}
}

// slowStart takes nothing until begin returns.
type slowStart struct {
	begin func()
	bytes.Buffer
}

func (s *slowStart) Write(p []byte) (int, error) {
	if s.Len() == 0 {
		s.begin()
	}
	return s.Buffer.Write(p)
}

func TestFilterThatIsHeldBackOutlastsItsChild(t *testing.T) {
	t.Parallel()
	c := startAwaited(t, "echo go | { cat; head -c 3000000 /dev/zero; } &")
	pid := c.status().PID
	out := &slowStart{begin: func() {
		eventually(t, "the child ends", func() bool { return !alive(pid) })
		time.Sleep(3 * time.Second) // longer than a filter may be silent
	}}
	c.check(Output(context.Background(), c.dir, out, io.Discard))
	equal(t, "the bytes", out.Len(), 3000003)
}

func TestARelayStaysUntilASlowWaiterHasHungUp(t *testing.T) {
	t.Parallel()
	c := startAwaited(t, "echo out")
	waiter, theirs := net.Pipe()
	left := make(chan struct{})
	go func() {
		defer close(left)
		Relay(c.dir, theirs)
	}()
	c.check(protocol.SendJSON(waiter, protocol.KindRequest, protocol.Request{Version: protocol.Version, Op: protocol.OpOutput}))
	go func() { _, _ = io.Copy(io.Discard, waiter) }() // as a link does, up to its window
	c.awaitHolderGone()
	select {
	case <-left:
		t.Error("it left while the output may be unread")
	case <-time.After(200 * time.Millisecond):
	}
	c.check(waiter.Close())
	<-left
}
