package pane

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shepherd/pane/internal/folder"
)

func TestExitIsRecordedAfterTheOutput(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`seq 1 5000; printf '\033[31mlast\033[m'; exit 7`))
	exit := c.awaitExit()
	equal(t, "code", exit.Code, 7)
	if lines := strings.Split(exit.Tail, "\n"); len(lines) != 40 || lines[39] != "last" {
		t.Errorf("tail: %q", exit.Tail)
	}
	c.awaitHolderGone()
	equal(t, "the exit on disk", c.awaitExit().Tail, exit.Tail)
	failsAs(t, Press(c.dir, Keys{Text: "x"}), ErrEnded)
	equal(t, "ending again", End(c.dir), nil)
}

func TestDeathBySignal(t *testing.T) {
	t.Parallel()
	exit := start(t, shell(`kill -KILL $$`)).awaitExit()
	equal(t, "code", exit.Code, 137)
	equal(t, "signal", exit.Signal, "SIGKILL")
}

func TestChildGetsItsLaunchUnaltered(t *testing.T) {
	t.Parallel()
	spec := shell(`printf '%s|' "$1" "$ODD" "$TERM" "$GOMAXPROCS" "$(stty size)" "$(pwd -P)"`)
	spec.Command = append(spec.Command, "a\xff $b")
	spec.Env, spec.Cols, spec.Rows = []string{"ODD=\xfe", "TERM=dumb"}, 91, 17
	c := start(t, spec)
	c.awaitExit()
	equal(t, "output", c.log(), "a\xff $b|\xfe|xterm-256color||17 91|"+must(filepath.EvalSymlinks(c.work))+"|")
	_, err := os.Stat(folder.Dir(c.dir).Path(folder.SpecFile))
	failsAs(t, err, os.ErrNotExist)
}

func TestFailedLaunchNamesItsCauseEveryTime(t *testing.T) {
	t.Parallel()
	script := func(text string) Spec {
		path := filepath.Join(t.TempDir(), "program")
		// Written by another process, so that no fork of this one holds it open.
		must(exec.Command("sh", "-c", `printf %s "$1" >"$0"; chmod +x "$0"`, path, text).Output())
		return Spec{Command: []string{"program"}, Path: path}
	}
	for want, spec := range map[string]Spec{
		"exec format error":        script("\x7fjunk"),
		"interpreter":              script("#!/no/such/shell\n"),
		"cannot start in /no/such": {Command: []string{"true"}, Dir: "/no/such"},
	} {
		c := prepare(t, spec)
		failsWith(t, Start(c.dir, self()), want)
		failsWith(t, Start(c.dir, self()), want)
		_, err := os.Stat(folder.Dir(c.dir).Path(folder.SpecFile))
		failsAs(t, err, os.ErrNotExist)
	}
	failsAs(t, Start(t.TempDir(), self()), ErrLost)
	failsWith(t, Prepare(t.TempDir(), Spec{Command: []string{"true"}, Cols: 1001}), "from 1 to 1000")
	failsWith(t, Prepare(t.TempDir(), Spec{Command: []string{"true"}, Patterns: []Pattern{{State: Idle, Regexp: "("}}}), `pattern "("`)
}

func TestStartMakesOneChildThroughCrashesAndRaces(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		c := prepare(t, shell(`echo ran >>runs`))
		starter := exec.Command(self(), "start", c.dir)
		c.check(starter.Start())
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
		_ = starter.Process.Kill()
		var starts sync.WaitGroup
		for range 3 {
			starts.Go(func() { equal(t, "start", Start(c.dir, self()), nil) })
		}
		starts.Wait()
		_ = starter.Wait()
		c.awaitExit()
		equal(t, "start after the end", Start(c.dir, self()), nil)
		equal(t, "runs", string(must(os.ReadFile(filepath.Join(c.work, "runs")))), "ran\n")
	}
}

func TestBackgroundProcessDoesNotHoldUpTheExit(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`trap '' HUP; sleep 60 & echo sleeper $!; read go; yes & exit 3`))
	sleeper := c.awaitPID("sleeper")
	defer func() { _ = syscall.Kill(sleeper, syscall.SIGKILL) }()
	c.press("Enter")
	equal(t, "code", c.awaitExit().Code, 3)
	equal(t, "the sleeper lives", alive(sleeper), true)
}

func TestEndEscalates(t *testing.T) {
	t.Parallel()
	for ignored, want := range map[string]string{"USR1": "SIGHUP", "HUP": "SIGTERM", "HUP TERM": "SIGKILL"} {
		spec := shell(`trap '' ` + ignored + `; echo ready; exec sleep 60`)
		spec.CloseGrace = 400 * time.Millisecond
		c := start(t, spec)
		c.await("ready")
		c.check(End(c.dir))
		c.check(End(c.dir))
		equal(t, "ignoring "+ignored, c.awaitExit().Signal, want)
	}
}

func TestKilledHolderLeavesALostButReadableChild(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`seq 1 100; echo holder $PPID; read never`))
	holder := c.awaitPID("holder")
	link := must(Supervise(c.dir))
	defer link.Close()
	must(link.Next())
	before := must(Read(c.dir, 200))
	c.check(syscall.Kill(holder, syscall.SIGKILL))
	_, err := link.Next()
	failsAs(t, err, ErrLost)
	eventually(t, "the holder is reaped", func() bool { return !alive(holder) })
	_, err = Supervise(c.dir)
	failsAs(t, err, ErrLost)
	equal(t, "history", must(Read(c.dir, 200)), before)
	equal(t, "last line", strings.Fields(must(LastLine(c.dir)))[0], "holder")
	_, err = AwaitOutput(context.Background(), c.dir, regexp.MustCompile("never"))
	failsAs(t, err, ErrEnded)
}

func TestReviveRunsOnlyWithoutASupervisor(t *testing.T) {
	t.Parallel()
	calls := filepath.Join(t.TempDir(), "calls")
	count := func() int {
		text, _ := os.ReadFile(calls)
		return strings.Count(string(text), "called:\n")
	}
	spec := shell(`read line`)
	spec.Revive = []string{"/bin/sh", "-c", `echo "called:$HOME$GOMAXPROCS" >>"$0"`, calls}
	c := start(t, spec)
	c.status()
	eventually(t, "it has tried twice", func() bool { return count() >= 2 })

	link := must(Supervise(c.dir))
	defer link.Close()
	must(link.Next())
	before := count()
	c.press("Enter")
	for status := (Status{}); status.Exit == nil; {
		status = must(link.Next())
	}
	c.awaitHolderGone()
	equal(t, "calls while supervised", count(), before)

	spec.Command[2] = "exit"
	start(t, spec)
	eventually(t, "an unsupervised end calls it", func() bool { return count() == before+1 })
}

func TestChildGoesOnAndExitWaitsWhenNothingCanBeWritten(t *testing.T) {
	t.Parallel()
	c := prepare(t, shell(`seq 1 200; echo finished; read go; exit 4`))
	// A folder in a file's place fails every write, whoever runs the test.
	for _, name := range []string{folder.OutputFile + ".0", folder.HistoryFile + ".0", folder.ExitFile + "/x"} {
		c.check(os.MkdirAll(folder.Dir(c.dir).Path(name), 0o700))
	}
	c.check(Start(c.dir, self()))
	c.await("finished")
	c.press("Enter")
	equal(t, "code", c.awaitExit().Code, 4)
	equal(t, "the holder stays", folder.Dir(c.dir).Held(), true)
	c.check(os.RemoveAll(folder.Dir(c.dir).Path(folder.ExitFile)))
	c.awaitHolderGone()
	equal(t, "code on disk", c.awaitExit().Code, 4)
}

func TestLongPathWithSpaces(t *testing.T) {
	t.Parallel()
	c := child{TB: t, dir: filepath.Join(t.TempDir(), strings.Repeat("long path ", 20))}
	c.check(os.Mkdir(c.dir, 0o700))
	c.check(Prepare(c.dir, Spec{Command: []string{"cat"}, Path: must(exec.LookPath("cat")), Dir: "/"}))
	c.check(Start(c.dir, self()))
	dir, _ := HolderOf(c.status().PID)
	equal(t, "holder", dir, c.dir)
	c.press("C-d")
	equal(t, "code", c.awaitExit().Code, 0)
	c.awaitHolderGone()
}
