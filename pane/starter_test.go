package pane

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"shepherd/pane/internal/proc"
)

// withSpare returns a Starter that has a spare for the test's next child, and that spare's pid.
func withSpare(t *testing.T, exe string) (s *Starter, pid int) {
	s = new(Starter)
	t.Cleanup(func() { eventually(t, "no spare is left", func() bool { return s.sparePID() == 0 }) })
	eventually(t, "there is a spare", func() bool {
		if pid = s.sparePID(); pid == 0 {
			c := prepare(t, shell("true"))
			c.check(s.Start(c.dir, exe))
		}
		return pid != 0
	})
	return s, pid
}

func (s *Starter) sparePID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spare == nil {
		return 0
	}
	return s.spare.pid
}

// surroundings prints all that a child can tell of how it was started.
const surroundings = `echo holder $PPID; umask; ulimit -a; nice; stty -a; ls /dev/fd/; env | grep -v 'HOME\|PWD\|SHEPHERD_HOLDER' | sort
ps -o blocked= -o ignored= -p $$; echo over; read -r _`

func TestASpareGivesAChildWhatAFreshHolderWould(t *testing.T) {
	t.Parallel()
	s, pid := withSpare(t, self())
	spared := prepare(t, shell(surroundings))
	spared.check(s.Start(spared.dir, self()))
	equal(t, "its holder", spared.awaitPID("holder"), pid)
	told := func(c child) string {
		c.await("^over$")
		_, rest, _ := strings.Cut(c.log(), "\n")
		return rest
	}
	equal(t, "what it sees", told(spared), told(start(t, shell(surroundings))))
	dir, _ := HolderOf(spared.status().PID)
	equal(t, "the folder that its ancestors lead to", dir, spared.dir)
	spared.check(s.Start(spared.dir, self()))
	equal(t, "children after a repeat", strings.Count(spared.log(), "holder "), 1)
}

func TestASpareThatCannotServeCostsNoLaunch(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trouble func(pid int, exe string) error
		isUsed  bool
	}{
		"killed":  {func(pid int, _ string) error { return syscall.Kill(pid, syscall.SIGKILL) }, false},
		"stopped": {func(pid int, _ string) error { return syscall.Kill(pid, syscall.SIGSTOP) }, true},
		"of a binary that was replaced": {func(_ int, exe string) error {
			return exec.Command("sh", "-c", `cp "$0" "$0.new" && mv "$0.new" "$0"`, exe).Run()
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			exe := filepath.Join(t.TempDir(), "holder")
			if err := exec.Command("cp", self(), exe).Run(); err != nil {
				t.Fatal(err)
			}
			s, pid := withSpare(t, exe)
			next := prepare(t, shell("echo holder $PPID"))
			next.check(c.trouble(pid, exe))
			next.check(s.Start(next.dir, exe))
			equal(t, "whether the spare holds it", next.awaitPID("holder") == pid, c.isUsed)
			eventually(t, "the spare has gone", func() bool { return !alive(pid) })
		})
	}
}

func TestASpareIsNotUsedOnceItsStarterHasOtherLimits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets another process change a running process's limits")
	}
	s, _ := withSpare(t, self())
	var before syscall.Rlimit
	c := prepare(t, shell("echo limit $(ulimit -t)"))
	c.check(syscall.Getrlimit(syscall.RLIMIT_CPU, &before))
	c.check(syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: 123456, Max: before.Max}))
	defer func() { c.check(syscall.Setrlimit(syscall.RLIMIT_CPU, &before)) }()
	c.check(s.Start(c.dir, self()))
	equal(t, "its limit", c.await("^limit "), "limit 123456")
}

func TestASpareLeavesWithItsStarter(t *testing.T) {
	t.Parallel()
	s, pid := withSpare(t, self())
	identity, _ := proc.Identify(pid)
	s.mu.Lock()
	defer s.mu.Unlock() // so that its time cannot run out
	if s.spare != nil {
		// This is all that a spare learns of a starter's death.
		_ = s.spare.socket.Close()
	}
	eventually(t, "the spare has gone", func() bool { return !identity.Alive() })
}
