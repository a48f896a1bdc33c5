package main

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func measureWait(s *site) {
	rounds, release, ready := s.size(9, 1), s.fifo(), s.fifo()
	child := s.script("echo >%s; read go <%s", ready, release)
	// pueue's waiter polls, so the exits are spread evenly over two seconds of waiting.
	waiting := func(launch func() (waiter *exec.Cmd)) trial {
		round := 0
		return func() time.Duration {
			waiter := launch()
			ready.receive()
			check(waiter.Start())
			s.pause(time.Second * time.Duration(2*round+1) / time.Duration(rounds))
			round++
			return timed(func() {
				release.send("")
				check(waiter.Wait())
			})
		}
	}
	h, t, q := s.shepherd(), s.tmux(`set-hook -g pane-exited "wait-for -S exited"`), s.pueue()
	pueueTask := -1
	daemon := 0
	inShepherd := waiting(func() *exec.Cmd {
		task := strings.Fields(h.run(append([]string{"run", "--"}, child...)...))[0]
		daemon = h.daemon()
		return h.command("wait", task)
	})
	times := race(rounds,
		func() time.Duration {
			took := inShepherd()
			// Only what is on disk by now will count below.
			check(syscall.Kill(daemon, syscall.SIGKILL))
			return took
		},
		waiting(func() *exec.Cmd {
			q.spawn("child", child...)
			pueueTask++
			return q.command("wait", strconv.Itoa(pueueTask))
		}),
		waiting(func() *exec.Cmd {
			t.spawn("child", child...)
			return t.command("wait-for", "exited")
		}))
	expect(strings.Count(h.run("tasks"), " completed ") == rounds, "a new daemon does not know every outcome")
	expect(strings.Count(q.run("status"), "Success") == rounds, "pueue does not know every outcome")
	compare("Child exits → wait returns, outcome on disk", times[0], "pueue wait", times[1], 1.0/50)
	compare("", times[0], "tmux wait-for", times[2], 3)
}
