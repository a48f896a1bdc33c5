package pane

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"shepherd/internal/sys/disk"
	"shepherd/internal/sys/socket"
	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/protocol"
)

// stopHolder returns once the holder is stopped. The child must have printed "holder $PPID".
func (c child) stopHolder() int {
	c.Helper()
	holder := c.awaitPID("holder")
	c.stop(holder)
	return holder
}

func (c child) stop(pid int) {
	c.Helper()
	c.check(syscall.Kill(pid, syscall.SIGSTOP))
	c.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	c.awaitProcessState(pid, "T")
}

func processState(pid int) string {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return strings.TrimSpace(string(state))
}

func (c child) awaitProcessState(pid int, state string) {
	c.Helper()
	eventually(c, "the process is in state "+state, func() bool { return strings.HasPrefix(processState(pid), state) })
}

// console is a terminal for a view. It closes shown once the view has drawn the child's screen.
func (c child) console() (terminal *os.File, shown chan struct{}) {
	person, terminal, err := pty.Open()
	c.check(err)
	c.Cleanup(func() { _, _ = terminal.Close(), person.Close() })
	shown = make(chan struct{})
	go func() {
		for words := bufio.NewReader(person); ; {
			if word, err := words.ReadString(' '); err != nil || strings.Contains(word, "holder") {
				break
			}
		}
		close(shown)
		_, _ = io.Copy(io.Discard, person)
	}()
	return terminal, shown
}

// failInTime runs the calls together, and has each fail within the limit after stop has returned.
func failInTime(t *testing.T, calls map[string]func() error, stop func()) {
	var running sync.WaitGroup
	late := make(chan struct{})
	for name, call := range calls {
		result := make(chan error, 1)
		go func() { result <- call() }()
		running.Go(func() {
			select {
			case err := <-result:
				if !errors.Is(err, os.ErrDeadlineExceeded) || !strings.Contains(err.Error(), "holder does not answer") {
					t.Errorf("%s: got error %v", name, err)
				}
			case <-late:
				t.Errorf("%s did not return", name)
			}
		})
	}
	stop()
	defer time.AfterFunc(12*time.Second, func() { close(late) }).Stop() // with room for a busy machine
	running.Wait()
}

func errorOf[T any](_ T, err error) error { return err }

func TestCallsToAStoppedHolderFail(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; read never`))
	c.stopHolder()
	ctx, log := t.Context(), new(strings.Builder)
	attached, _ := c.console()
	opened, _ := c.console()
	dedicated, _ := c.console()
	left := make(chan error, 1)
	go func() { left <- Terminal{Dedicated: true}.Open(ctx, c.dir, dedicated, dedicated) }()
	link := must(Supervise(c.dir))
	next := make(chan error)
	go func() { next <- errorOf(link.Next()) }()
	failInTime(t, map[string]func() error{
		"Read":        func() error { return errorOf(Read(c.dir, 0)) },
		"Picture":     func() error { return errorOf(Picture(c.dir)) },
		"Tell":        func() error { return errorOf(Tell(c.dir, Working, "")) },
		"Press":       func() error { return Press(c.dir, Keys{}) },
		"End":         func() error { return End(c.dir) },
		"Type":        func() error { return errorOf(Type(ctx, c.dir, Typing{Text: "x"})) },
		"Type much":   func() error { return errorOf(Type(ctx, c.dir, Typing{Text: strings.Repeat("x", 1<<20)})) },
		"Logs":        func() error { return Logs(ctx, c.dir, log, true) },
		"AwaitOutput": func() error { return errorOf(AwaitOutput(ctx, c.dir, regexp.MustCompile("never"))) },
		"Changes":     func() error { return errorOf(Changes(ctx, c.dir)) },
		"Attach":      func() error { return Attach(ctx, c.dir, attached, attached, nil) },
		"Open":        func() error { return Open(ctx, c.dir, opened, opened) },
	}, func() {})
	equal(t, "the log came first", strings.HasPrefix(log.String(), "holder "), true)
	c.check(link.Close())
	failsAs(t, <-next, net.ErrClosed)

	// A multiplexer's pane would close for good, so it waits.
	c.check(Wake(c.dir))
	c.check(End(c.dir))
	failsAs(t, <-left, ErrEnded)
}

func TestFollowersOfAHolderThatStopsFail(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; stty raw; echo ready; exec sleep 60`))
	c.await("ready")
	ctx := t.Context()
	attached, attachShown := c.console()
	opened, openShown := c.console()
	left := make(chan error, 1)
	go func() { left <- Open(ctx, c.dir, opened, opened) }()
	limit, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	changes, changesEnded := must(Changes(limit, c.dir)), make(chan bool, 1)
	go func() {
		for range changes {
			continue
		}
		changesEnded <- limit.Err() == nil
	}()
	failInTime(t, map[string]func() error{
		"Type":        func() error { return errorOf(Type(ctx, c.dir, Typing{Text: "unread", Force: true})) },
		"Logs":        func() error { return Logs(ctx, c.dir, io.Discard, true) },
		"AwaitOutput": func() error { return errorOf(AwaitOutput(ctx, c.dir, regexp.MustCompile("never"))) },
		"Attach":      func() error { return Attach(ctx, c.dir, attached, attached, nil) },
	}, func() {
		_, _ = <-attachShown, <-openShown
		c.await("unread")
		c.stopHolder()
	})
	equal(t, "the changes ended", <-changesEnded, true)
	// A view that has drawn waits, as the person can leave it.
	c.check(Wake(c.dir))
	c.check(End(c.dir))
	failsAs(t, <-left, ErrEnded)
}

func TestOnlyTheHoldersSilenceCountsTowardsTheLimit(t *testing.T) {
	t.Parallel()
	quiet := start(t, shell(`read go`))
	followed := make(chan error, 1)
	go func() { followed <- Logs(t.Context(), quiet.dir, io.Discard, true) }()

	// A listener stands in for the holder, to see the request arrive.
	c := child{TB: t, dir: t.TempDir()}
	listener := must(socket.Listen(folder.Dir(c.dir).Path(folder.SocketFile)))
	defer listener.Close()
	caller := exec.CommandContext(t.Context(), self(), "press", c.dir)
	c.check(caller.Start())
	conn, _, err := listener.Accept()
	c.check(err)
	defer conn.Close()
	must(conn.Read(make([]byte, 1<<10)))
	c.stop(caller.Process.Pid)
	time.Sleep(11 * time.Second) // the limit itself is under test
	c.check(caller.Process.Signal(syscall.SIGCONT))
	c.awaitProcessState(caller.Process.Pid, "S")
	c.check(protocol.SendJSON(conn, protocol.KindAnswer, struct{}{}))
	equal(t, "the stopped caller's error", caller.Wait(), nil)

	quiet.press("Enter")
	equal(t, "the quiet child's follower's error", <-followed, nil)
}

func TestWake(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; read go`))
	c.check(Wake(c.dir))
	c.stopHolder()
	c.check(Wake(c.dir))
	c.press("Enter")
	c.awaitHolderGone()
	equal(t, "waking an ended child", Wake(c.dir), nil)
	equal(t, "waking an empty folder", Wake(t.TempDir()), nil)
}

func TestWakeWithoutASocket(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; read go`))
	holder := c.stopHolder()
	path := folder.Dir(c.dir).Path(folder.SocketFile)
	c.check(os.Rename(path, path+".away"))
	defer os.Rename(path+".away", path) //nolint:errcheck // the clean-up fails if this does
	failsAs(t, Press(c.dir, Keys{}), os.ErrDeadlineExceeded)
	c.check(Wake(c.dir))
	c.awaitProcessState(holder, "S")
}

func TestAHolderThatIsSlowToLeaveHasEnded(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo last words; exit 3`))
	c.awaitExit()
	c.awaitHolderGone()
	// A holder gives up its socket first, and its lock only as its process ends.
	defer must(disk.Lock(folder.Dir(c.dir).Path(folder.HolderFile))).Close()
	opened, _ := c.console()
	failsAs(t, Open(t.Context(), c.dir, opened, opened), ErrEnded)
	failsAs(t, Press(c.dir, Keys{}), ErrEnded)
	failsAs(t, errorOf(Tell(c.dir, Idle, "")), ErrEnded)
	equal(t, "the awaited line", c.await("^last"), "last words")
	c.check(End(c.dir))
	c.check(Logs(t.Context(), c.dir, io.Discard, true))
	equal(t, "screen", c.screen(), "last words\n")
	equal(t, "code", c.awaitExit().Code, 3)
}

func TestStartWakesAHolderThatStoppedMidLaunch(t *testing.T) {
	t.Parallel()
	c := prepare(t, shell(`exit 5`))
	c.check(os.WriteFile(filepath.Join(c.dir, stopAtLaunch), nil, 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c.check(exec.CommandContext(ctx, self(), "start", c.dir).Run())
	equal(t, "code", c.awaitExit().Code, 5)
}

func TestExitHasItsTimeThoughTheHolderWasOnceStopped(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`echo holder $PPID; exec sleep 60`))
	c.stopHolder()
	// The request waits in the socket, and so races with the signal.
	ending := must(client.Dial(t.Context(), folder.Dir(c.dir), protocol.Request{Op: protocol.OpEnd}))
	defer ending.Close()
	before := time.Now()
	c.check(Wake(c.dir))
	at := c.awaitExit().At
	if at.Before(before) || at.After(time.Now()) {
		t.Errorf("the child ended after %v, not at %v", before, at)
	}
	c.awaitHolderGone()
	equal(t, "the time on disk is the same", c.awaitExit().At.Equal(at), true)
}

func TestExitHasNoTimeIfTheHolderWasStopped(t *testing.T) {
	t.Parallel()
	for range 20 { // SIGCHLD and SIGCONT come in either order
		c := start(t, shell(`echo holder $PPID; exec sleep 60`))
		pid := c.status().PID
		c.stopHolder()
		c.check(syscall.Kill(pid, syscall.SIGTERM))
		c.awaitProcessState(pid, "Z")
		c.check(Wake(c.dir))
		exit := c.awaitExit()
		equal(t, "time", exit.At, time.Time{})
		equal(t, "it is in the JSON", bytes.Contains(must(json.Marshal(exit)), []byte(`"At"`)), false)
	}
}
