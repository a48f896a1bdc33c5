//go:build linux

package pane

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"shepherd/internal/sys/system"
)

func TestFiltersGetToFinish(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"tee":        `exec > >(tee log) 2>&1; sleep .2`,
		"errors":     `exec 2> >(tee log >&2); exec >&2`,
		"slow":       `exec > >(sleep 0.7; tee log)`,
		"chain":      `exec > >(sort | (sleep 0.7; tee log))`,
		"named pipe": `mkfifo pipe; (sleep 0.7; tee log) <pipe & exec >pipe`,
		"long":       `exec > >(while read a; do sleep 0.5; echo $a | tee log; done); seq 5`,
		"shared":     `exec > >(tee log); sleep 60 & sleep .2`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, bash(script+`; echo reason; exit 1`))
			exit := c.awaitExit()
			equal(t, "code", exit.Code, 1)
			equal(t, "the tail has it", strings.HasSuffix(exit.Tail, "reason"), true)
			log, _ := os.ReadFile(filepath.Join(c.work, "log"))
			equal(t, "file", string(log), "reason\n")
		})
	}
}

func (c child) awaitGone(pid int) {
	c.Helper()
	eventually(c, "the process is gone", func() bool { return commandLine(pid) == "" })
}

func TestBackgroundProcessesAreHungUpAfterAMoment(t *testing.T) {
	t.Parallel()
	c := start(t, shell(`sleep 60 | cat & echo reader $!`))
	exit := c.awaitExit()
	if held := time.Since(exit.At); held > 1500*time.Millisecond {
		t.Errorf("the exit was held up for %v", held)
	}
	c.awaitGone(c.awaitPID("reader"))
}

func TestFilterThatOutlastsTheWaitIsLeftToFinish(t *testing.T) {
	t.Parallel()
	c := start(t, bash(`mkfifo gate; exec > >(echo holder $PPID; read <gate; cat >log); echo reason`))
	c.awaitExit()
	link := must(Adopt(c.dir))
	must(link.Next())
	link.Confirm()
	c.check(link.Close())
	c.awaitGone(c.awaitPID("holder"))
	if len(Leftovers(c.dir)) == 0 {
		t.Fatal("the filter was hung up")
	}
	c.check(os.WriteFile(filepath.Join(c.work, "gate"), []byte("\n"), 0))
	eventually(c, "the filter wrote its file", func() bool {
		log, _ := os.ReadFile(filepath.Join(c.work, "log"))
		return string(log) == "reason\n"
	})
}

func TestKilledHolderHangsUpItsChild(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"-c", "-mc"} { // with job control, the child is not in the foreground
		c := start(t, Spec{Command: []string{"bash", flags, `echo holder $PPID; sh -c 'echo job $$; exec sleep 60'; sleep 60; :`}})
		pid, job := c.status().PID, c.awaitPID("job")
		c.check(syscall.Kill(c.awaitPID("holder"), syscall.SIGKILL))
		c.awaitGone(job)
		if system.LikeMacOS && flags == "-mc" { // only the foreground is hung up
			c.check(EndLeftovers(t.Context(), c.dir, 0))
		}
		c.awaitGone(pid)
	}
}
