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
	"shepherd/tasks"
)

const (
	soakTimeout = 1500 * time.Millisecond
	// doubt is how near to its deadline a job may end and be judged either way, as it cannot note the moment itself.
	doubt = 500 * time.Millisecond
)

// startStops stops the daemon, a holder or tmux in turn, for up to twice the timeout of a job that is at work meanwhile.
func (s *soak) startStops(workers []*worker) {
	tmux := s.showCounts()
	s.repeat(3, 6*time.Second, func(random *rand.Rand, round int) {
		name := fmt.Sprint("timed", round)
		finish := []string{"echo finished", "shepherd done finished; cat"}[random.IntN(2)]
		command := shell(fmt.Sprintf("sleep %.2f; date +%%s%%N >~/%s; %s", random.Float64()/2, name, finish))
		if random.IntN(2) == 0 {
			command = sandboxed(command...)
		}
		began := time.Now()
		s.Run(append([]string{"run", "--name", name, "--timeout", soakTimeout.String(), "--"}, command...)...)
		stop := func(victims ...int) {
			time.Sleep(upTo(random, soakTimeout/5))
			signalAll(victims, syscall.SIGSTOP)
			time.Sleep(upTo(random, 2*soakTimeout))
			signalAll(victims, syscall.SIGCONT)
		}
		switch round % 3 {
		case 0:
			s.withoutKills(func() { stop(s.servingDaemon()) })
		case 1:
			stop(holdersOf(s.child(name), workers[random.IntN(len(workers))].Child)...)
		default:
			stop(tmux)
		}
		s.count(stops)

		result := s.Try("wait", "--patient", name)
		ended, err := strconv.ParseInt(strings.TrimSpace(contents(s.here.path(name))), 10, 64)
		if err != nil || time.Unix(0, ended).After(began.Add(soakTimeout-doubt)) {
			return
		}
		if s.count(jobsInTime); result != (rig.Result{Out: "finished\n"}) {
			s.t.Fatalf("%s ended at %s, %s after its launch, and gave %+v\n%s", name, time.Unix(0, ended), time.Unix(0, ended).Sub(began), result, s.eventsOf(name))
		}
	})
}

// holdersOf leaves out the children that have ended, or are on another machine.
func holdersOf(children ...wire.Child) (pids []int) {
	for _, child := range children {
		if pid, err := strconv.Atoi(statusField(child.PID, "PPid")); err == nil && child.Host == "" && child.State != tasks.Exited && strings.Contains(commandOf(pid), child.ID) {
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
	s.Exec("tmux", "-f", os.DevNull, "new-session", "-d", "cat")
	s.Exec("tmux", "run-shell", rig.Exe()+" tmux")
	return must(strconv.Atoi(s.Exec("tmux", "display-message", "-p", "#{pid}")))
}

func (s *soak) checkBar() {
	s.Run("run", "--", "cat") // so that there is something to count
	s.eventually("the bar shows the counts", func() bool {
		bar := s.Exec("tmux", "show-options", "-gqv", "@shepherd_status")
		return bar != "" && bar == s.Run("statusline")
	})
}
