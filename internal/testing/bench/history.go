package main

import (
	"strings"
	"time"
)

func measureHistory(s *site) {
	few, many, settled := s.size(100, 2), s.size(1000, 3), s.size(100_000, 200)
	fresh, short, long := s.shepherd(), s.shepherdAfter(settled/10), s.shepherdAfter(settled)
	s.crowd(few, fresh, short, long)
	for _, h := range []shepherd{short, long} {
		h.run("spawn", "--herd", "other", "neighbour", "--", "cat")
	}
	s.settle()
	tenfold := func(title string, rounds int, target float64, trialIn func(shepherd) trial) {
		times := race(s.size(rounds, 1), trialIn(long), trialIn(short))
		compare(title+", 100,000 tasks and 10,000 messages", times[0], "with a tenth", times[1], target)
	}
	for _, op := range append(steadyOperations(),
		operation{"why", func(h shepherd) trial { return h.timing(childName(0), "why", childName(0)) }},
		operation{"result", func(h shepherd) trial { return h.timing(oldResult, "result", oldName) }},
		operation{"retry", afterAFailure("shepherd-task-", "retry")},
		operation{"clear", afterAFailure("", "clear")},
		operation{"Completion", func(h shepherd) trial { return h.timing(childName(0), "_complete", "attach", "child") }},
		operation{"ls, other herd", func(h shepherd) trial { return h.timing("neighbour", "ls", "--herd", "other") }},
		operation{"sent, other herd", func(h shepherd) trial { return h.timing("", "sent", "--herd", "other") }},
	) {
		tenfold(op.title, 101, aboutTheSame, op.trial)
	}
	tenfold("wait's first frame", 11, aboutTheSame, progressShown)
	for _, h := range []shepherd{short, long} {
		h.run("close", "awaited")
	}

	// These follow history: they print it, load it or remove it.
	tenfold("ls", 3, noTarget, func(h shepherd) trial { return h.timing(oldResult, "ls") })
	tenfold("Restart", 3, noTarget, func(h shepherd) trial {
		return func() time.Duration {
			h.run("daemon", "stop")
			return h.timing("agent working", "status", childName(0))()
		}
	})
	compare("Daemon's memory, 100,000 tasks", pss(long.daemon()), "with a tenth", pss(short.daemon()), noTarget)

	for i := few; i < many; i++ {
		long.spawn(childName(i), sleeper()...)
	}
	s.settle()
	times := race(s.commandRounds(), long.statusline(many), fresh.statusline(few))
	compare("statusline, 1,000 children and 100,000 tasks", times[0], "100 children, no tasks", times[1], 1.25)

	tenfold("clear --all", 1, noTarget, func(h shepherd) trial { return h.timing("", "clear", "--all") })
	expect(long.run("tasks")+short.run("tasks") == "", "clear --all left tasks")
}

// afterAFailure times a verb on a task that has just failed.
func afterAFailure(want, verb string) func(shepherd) trial {
	return func(h shepherd) trial {
		return func() time.Duration {
			name := h.site.name("failure")
			h.run("run", "--name", name, "--", "false")
			h.run("wait", name, "--state", "exited")
			return h.timing(want, verb, name)()
		}
	}
}

// progressShown times wait on a terminal, until it draws its task's row.
func progressShown(h shepherd) trial {
	task := strings.Fields(h.run(append([]string{"run", "--name", "awaited", "--"}, sleeper()...)...))[0]
	return func() time.Duration {
		began := time.Now()
		view := h.site.terminal(h.command("wait", task))
		defer view.stop()
		view.await("awaited")
		return time.Since(began)
	}
}
