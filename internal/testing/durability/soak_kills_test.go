//go:build linux

package durability

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"shepherd/internal/client"
	"shepherd/internal/sys/socket"
	"shepherd/internal/testing/rig"
	"shepherd/internal/wire"
	"shepherd/pane"
)

const (
	// Kills come in bursts, which stay under the 50 dying daemons that a command bears.
	shortestBurst, longestBurst = 40, 45
	// A calm follows each, in which links come up. It is over the second after which a command counts afresh.
	shortestCalm, longestCalm = 1200 * time.Millisecond, 1400 * time.Millisecond
	// In a burst, a daemon is killed this long at most after it has appeared, or else after its first answer.
	longestStart, longestService = 15 * time.Millisecond, 30 * time.Millisecond
)

// startKills ends the run with the last kill.
func (s *soak) startKills() {
	random := s.newRandom()
	s.parts.Go(func() {
		defer s.end()
		leftInBurst, progress := shortestBurst/2, map[counter]int{}
		for s.total(kills) < *soakKills && !s.t.Failed() {
			daemon, answered := 0, true
			switch leftInBurst--; {
			case leftInBurst < 0 || s.mustLetWorkFinish():
				leftInBurst = shortestBurst + random.IntN(longestBurst-shortestBurst)
				daemon = s.servingDaemon()
				s.calm(random)
			case random.IntN(5) < 2:
				daemon, answered = s.anyDaemon(), false
				time.Sleep(upTo(random, longestStart))
			default:
				daemon = s.servingDaemon()
				time.Sleep(upTo(random, longestService))
			}
			// One that is starting may find a rival, and leave.
			if s.killDaemon(daemon) {
				s.reportProgress(progress)
			} else if answered {
				s.t.Errorf("daemon %d had answered, and has ended by itself", daemon)
			}
		}
	})
}

// calm lasts for as long as any work is overdue, as on a busy machine. So work fails only if it is stuck under a living daemon.
func (s *soak) calm(random *rand.Rand) {
	time.Sleep(shortestCalm + upTo(random, longestCalm-shortestCalm))
	for s.mustLetWorkFinish() && s.rest(time.Second) {
		s.count(extraCalm)
	}
}

// mustLetWorkFinish is false during a cut, which is then what the work waits for.
func (s *soak) mustLetWorkFinish() bool { return s.overdue.Load() > 0 && s.cutOff.Load() == 0 }

func (s *soak) withoutKills(do func()) {
	s.killing.Lock()
	defer s.killing.Unlock()
	do()
}

// killDaemon reports whether there was still a daemon to kill.
func (s *soak) killDaemon(pid int) bool {
	s.killing.Lock()
	defer s.killing.Unlock()
	conn, notListening := socket.Dial(s.Home.Socket())
	if notListening == nil {
		_ = conn.Close()
	}
	if !strings.HasSuffix(commandOf(pid), s.daemonArguments()) || syscall.Kill(pid, syscall.SIGKILL) != nil {
		return false
	}
	s.gone(pid)
	if s.count(kills); notListening != nil {
		s.count(earlyKills)
	}
	return true
}

func (s *soak) daemonArguments() string { return " " + pane.DaemonVerb + " " + string(s.Home) }

// anyDaemon waits for one, which may still be starting.
func (s *soak) anyDaemon() (daemon int) {
	s.eventually("a daemon is back", func() bool {
		for daemon = range processesWith(s.daemonArguments()) {
			// What a daemon has just forked has its command line too, but only one thread.
			if threads := statusField(daemon, "Threads"); threads != "" && threads != "1" {
				return true
			}
		}
		return false
	})
	return daemon
}

// servingDaemon waits for one that answers.
func (s *soak) servingDaemon() (daemon int) {
	s.eventually("a daemon answers", func() bool {
		daemon = askDaemon(s, wire.Ping).PID
		return daemon != 0
	})
	return daemon
}

// askDaemon starts no daemon, and has an empty answer if there is none.
func askDaemon[A any](s *soak, op wire.Op[wire.None, A]) A {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	answer, _ := client.CallRunning(ctx, client.Client{Home: s.Home, Herd: "default"}, op, wire.None{})
	return answer
}

// commandOf is empty once the process has ended.
func commandOf(pid int) string {
	return strings.TrimSpace(strings.ReplaceAll(contents(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00", " "))
}

// processesWith has the command lines that hold text, by pid.
func processesWith(text string) map[int]string {
	found := map[int]string{}
	for _, entry := range must(os.ReadDir("/proc")) {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if command := commandOf(pid); strings.Contains(command, text) {
				found[pid] = command
			}
		}
	}
	return found
}
