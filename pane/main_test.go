package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/sys/disk"
	"shepherd/internal/testing/fakeagent"
	"shepherd/pane/internal/folder"
)

// stopAtLaunch is a file that has the folder's holder stop as it starts.
const stopAtLaunch = "stop-at-launch"

// The test binary plays the holder, the agent, the views and a daemon.
func TestMain(m *testing.M) {
	var err error
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case HolderVerb:
		if os.Remove(filepath.Join(args[1], stopAtLaunch)) == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		}
		err = Hold(args[1])
	case DaemonVerb:
		time.Sleep(time.Minute)
	case "agent":
		fakeagent.Main()
	case "start":
		err = Start(args[1], self())
	case "press":
		err = Press(args[1], Keys{})
	case "open":
		err = Open(context.Background(), args[1], os.Stdin, os.Stdout)
	case "pane":
		err = Terminal{Dedicated: true}.Open(context.Background(), args[1], os.Stdin, os.Stdout)
	case "learn":
		Terminal{Memory: args[1]}.Learn(os.Stdin, os.Stdout)
	case "attach":
		header := make(chan string, 1)
		header <- "scout · idle"
		err = Attach(context.Background(), args[1], os.Stdin, os.Stdout, header)
	default:
		os.Exit(runAndReportRaces(m))
	}
	if err != nil {
		fmt.Println("error:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector
}

// runAndReportRaces also fails for a data race in a holder, which has no stderr.
func runAndReportRaces(m *testing.M) int {
	dir := must(os.MkdirTemp("", "races"))
	defer func() { _ = os.RemoveAll(dir) }()
	_ = os.Setenv("GORACE", "log_path="+dir+"/race")
	status := m.Run()
	for _, report := range must(filepath.Glob(dir + "/race.*")) {
		fmt.Printf("%s", must(os.ReadFile(report)))
		status = 1
	}
	return status
}

func self() string {
	exe, _ := os.Executable()
	return exe
}

const patience = 30 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type child struct {
	testing.TB
	dir  string
	work string // its working folder
}

func shell(script string) Spec {
	return Spec{Command: []string{"sh", "-c", script, self()}}
}

func agent(startWords string) Spec {
	return Spec{Command: []string{self(), "agent"}, Env: []string{"FAKEAGENT=" + startWords}}
}

func prepare(t testing.TB, spec Spec) child {
	t.Helper()
	c := child{t, t.TempDir(), t.TempDir()}
	if spec.Path == "" {
		spec.Path = must(exec.LookPath(spec.Command[0]))
	}
	if spec.Dir == "" {
		spec.Dir = c.work
	}
	spec.Env = append(spec.Env, "PATH="+os.Getenv("PATH"), "HOME="+c.work, "LANG=C.UTF-8")
	c.check(Prepare(c.dir, spec))
	t.Cleanup(func() {
		c.check(End(c.dir))
		c.awaitHolderGone()
	})
	return c
}

func start(t testing.TB, spec Spec) child {
	t.Helper()
	c := prepare(t, spec)
	c.check(Start(c.dir, self()))
	return c
}

func (c child) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c child) awaitHolderGone() {
	c.Helper()
	if lock, err := disk.Lock(folder.Dir(c.dir).Path(folder.HolderFile)); err == nil {
		_ = lock.Close()
	}
	if info, err := os.Stat(folder.Dir(c.dir).Path(folder.HolderFile)); err == nil && info.Size() > folder.SummarySize {
		c.Errorf("the holder crashed:\n%s", must(os.ReadFile(folder.Dir(c.dir).Path(folder.HolderFile)))[folder.SummarySize:])
	}
}

func (c child) screen() string { return must(Read(c.dir, 0)) }

func (c child) await(pattern string) string {
	c.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	line, err := AwaitOutput(ctx, c.dir, regexp.MustCompile(pattern))
	if err != nil {
		c.Fatalf("waiting for %q: %v; the screen:\n%s", pattern, err, c.screen())
	}
	return line
}

// awaitPID waits for a line "NAME PID".
func (c child) awaitPID(name string) int {
	c.Helper()
	return must(strconv.Atoi(strings.Fields(c.await("^" + name + ` \d+$`))[1]))
}

func (c child) awaitStatus(want func(Status) bool) Status {
	c.Helper()
	link, err := Supervise(c.dir)
	c.check(err)
	defer link.Close()
	defer time.AfterFunc(patience, func() { _ = link.Close() }).Stop()
	for last := (Status{}); ; {
		status, err := link.Next()
		if err == nil && want(status) {
			return status
		}
		if err != nil || status.Exit != nil {
			c.Fatalf("waiting for a status: %v; the last was %+v, and the screen:\n%s", err, last, c.screen())
		}
		last = status
	}
}

func (c child) status() Status { return c.awaitStatus(func(Status) bool { return true }) }

func (c child) awaitState(state State) Report {
	c.Helper()
	return c.awaitStatus(func(s Status) bool { return s.Report.State == state }).Report
}

func (c child) awaitExit() Exit {
	c.Helper()
	return *c.awaitStatus(func(s Status) bool { return s.Exit != nil }).Exit
}

func (c child) press(names ...string) {
	c.Helper()
	c.check(Press(c.dir, Keys{Names: names}))
}

func (c child) log() string {
	var log strings.Builder
	c.check(Logs(context.Background(), c.dir, &log, false))
	return log.String()
}

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// eventually is for what gives no event to wait on.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func failsAs(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}
