package main

import (
	"syscall"
	"time"
)

// maxHeapGrowth is the target for what history may add to the daemon's heap.
const maxHeapGrowth memory = 15e6

func measureMillion(s *site) {
	long, short := s.shepherdAfter(s.size(1e6, 2500)), s.shepherdAfter(s.size(1000, 25))
	firstCommand := func(title string, rounds int, target float64, end func(shepherd)) {
		after := func(h shepherd) trial {
			return func() time.Duration {
				end(h)
				return h.timing(" completed", "statusline")()
			}
		}
		times := race(s.size(rounds, 1), after(long), after(short))
		compare(title+", 1,000,000 tasks", times[0], "with 1,000", times[1], target)
	}
	firstCommand("First command", 21, 1.5, func(h shepherd) { h.run("daemon", "stop") })
	firstCommand("First command after a kill", 3, noTarget, func(h shepherd) {
		h.run("send", "shepherd", "a commit")
		check(syscall.Kill(h.daemon(), syscall.SIGKILL))
	})
	for _, h := range []shepherd{long, short} {
		h.run("daemon", "stop")
		s.crowd(s.size(100, 2), h)
		for _, op := range steadyOperations() {
			race(s.size(101, 1), op.trial(h))
		}
		shown(h, "ended earlier", "ls")()
		h.timing(oldResult, "result", oldName)()
	}
	compare("Daemon's heap after use, 1,000,000 tasks", heap(long.daemon()), "with 1,000, and 15 MB", heap(short.daemon())+maxHeapGrowth, 1)
}
