//go:build linux

package durability

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/tasks"
)

const (
	soakTimeout = 1500 * time.Millisecond
	// doubt is how near to its deadline a job may end and be judged either way, as it cannot note the moment itself.
	doubt = 500 * time.Millisecond
)

// stopAtRandom stops the daemon, a holder or tmux in turn, for up to twice the
// timeout of a job that is at work meanwhile. It counts the jobs that ended in time.
func (s *soak) stopAtRandom(random *rand.Rand, tmux int) (inTime int) {
	for i := range *soakStops {
		name := fmt.Sprint("timed", i)
		finish := []string{"echo finished", "shepherd done finished; cat"}[random.IntN(2)]
		command := shell(fmt.Sprintf("sleep %.2f; date +%%s%%N >%s; %s", random.Float64()/2, name, finish))
		if random.IntN(2) == 0 {
			command = sandboxed(command...)
		}
		began := time.Now()
		if result := s.Try(append([]string{"run", "--name", name, "--timeout", soakTimeout.String(), "--"}, command...)...); result.Status != 0 {
			s.t.Errorf("%s: %+v", name, result)
			return inTime
		}
		victims := [][]int{s.playing(pane.DaemonVerb), s.holdersOf(name), {tmux}}[i%3]
		time.Sleep(time.Duration(random.Int64N(int64(soakTimeout / 5))))
		signalAll(victims, syscall.SIGSTOP)
		time.Sleep(time.Duration(random.Int64N(int64(2 * soakTimeout))))
		signalAll(victims, syscall.SIGCONT)

		result := s.Try("wait", "--patient", name)
		ended, err := strconv.ParseInt(strings.TrimSpace(contents(s.path(name))), 10, 64)
		if err != nil || time.Unix(0, ended).After(began.Add(soakTimeout-doubt)) {
			continue
		}
		if inTime++; result != (rig.Result{Out: "finished\n"}) {
			s.t.Errorf("%s ended %s after its launch, and gave %+v", name, time.Unix(0, ended).Sub(began), result)
		}
	}
	return inTime
}

// holdersOf is the job's holder, if it is still there, and one of a lasting child's.
func (s *soak) holdersOf(job string) (pids []int) {
	for _, child := range []wire.Child{s.child(job), s.children[len(job)%len(s.children)]} {
		if pid, err := strconv.Atoi(statusField(child.PID, "PPid")); err == nil && child.State != tasks.Exited && strings.Contains(contents(fmt.Sprintf("/proc/%d/cmdline", pid)), child.ID) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

// showCounts starts a tmux server whose bar is kept current, and returns its pid.
func (s *soak) showCounts() int {
	rig.Need(s.t, "tmux")
	s.Exec("tmux", "-f", os.DevNull, "new-session", "-d", "cat")
	s.Exec("tmux", "run-shell", rig.Exe()+" tmux")
	return must(strconv.Atoi(s.Exec("tmux", "display-message", "-p", "#{pid}")))
}

func (s *soak) checkBar() {
	s.eventually("the bar shows the counts", func() bool { return s.Exec("tmux", "show-options", "-gv", "@shepherd_status") == s.Run("statusline") })
}
