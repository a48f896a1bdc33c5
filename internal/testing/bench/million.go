package main

import (
	"syscall"
	"time"
)

// maxHeapGrowth is the target for what history may add to the daemon's heap.
const maxHeapGrowth memory = 15e6

func measureMillion(s *site) {
	long, short := s.shepherdAfter(s.size(1e6, 2500)), s.shepherdAfter(s.size(1000, 25))
	firstCommand := func(h shepherd) trial {
		return func() time.Duration {
			h.run("daemon", "stop")
			return h.timing(" completed", "statusline")()
		}
	}
	times := race(s.size(21, 1), firstCommand(long), firstCommand(short))
	compare("First command, 1,000,000 tasks", times[0], "with 1,000", times[1], 1.5)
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

	afterAKill := func(h shepherd) trial {
		return func() time.Duration {
			h.run("send", "shepherd", "a commit")
			check(syscall.Kill(h.daemon(), syscall.SIGKILL))
			return h.timing(oldResult, "result", oldName)()
		}
	}
	times = race(s.size(11, 1), afterAKill(long), afterAKill(short))
	compare("First answer after a kill, 1,000,000 tasks", times[0], "with 1,000", times[1], 1.5)
}
