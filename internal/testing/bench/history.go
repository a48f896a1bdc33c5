package main

import (
	"io"
	"slices"
	"strings"
	"time"
)

func measureHistory(s *site) {
	few, many, settled := s.size(100, 2), s.size(1000, 3), s.size(100_000, 2500)
	fresh, short, long := s.shepherd(), s.shepherdAfter(settled/100), s.shepherdAfter(settled)
	hundredfold := func(title string, rounds int, target float64, trialIn func(shepherd) trial) {
		times := race(s.size(rounds, 1), trialIn(long), trialIn(short))
		compare(title+", 100,000 tasks and 10,000 messages", times[0], "with a hundredth", times[1], target)
	}
	s.crowd(few, fresh, short, long)
	for _, h := range []shepherd{short, long} {
		h.run("spawn", "--herd", "other", "neighbour", "--", "cat")
	}
	s.settle()
	for _, op := range append(steadyOperations(),
		operation{"why", func(h shepherd) trial { return h.timing(childName(0), "why", childName(0)) }},
		operation{"result", func(h shepherd) trial { return h.timing(oldResult, "result", oldName) }},
		operation{"retry", afterAFailure("shepherd-task-", "retry")},
		operation{"clear", afterAFailure("", "clear")},
		operation{"Completion", func(h shepherd) trial { return h.timing(childName(0), "_complete", "attach", "child") }},
		operation{"ls, other herd", func(h shepherd) trial { return h.timing("neighbour", "ls", "--herd", "other") }},
		operation{"sent, other herd", func(h shepherd) trial { return h.timing("", "sent", "--herd", "other") }},
	) {
		hundredfold(op.title, 101, aboutTheSame, op.trial)
	}
	hundredfold("ls on a terminal", 21, aboutTheSame, func(h shepherd) trial { return shown(h, "ended earlier", "ls") })
	hundredfold("wait's first frame", 11, aboutTheSame, func(h shepherd) trial {
		return shown(h, "awaited", "wait", strings.Fields(h.run(append([]string{"run", "--name", "awaited", "--"}, sleeper()...)...))[0])
	})
	for _, h := range []shepherd{short, long} {
		h.run("close", "awaited")
	}
	// A row younger than a minute is redrawn every second, which would count against whichever goes first.
	s.pause(time.Duration(s.size(60, 0)) * time.Second)
	compare("CPU, an idle top, 100,000 tasks", idleTop(long), "with a hundredth", idleTop(short), noTarget)
	// This prints all of history, and so follows it.
	hundredfold("ls in a pipe", 3, noTarget, func(h shepherd) trial { return h.timing(oldResult, "ls") })
	longHeap, shortHeap := heap(long.daemon()), heap(short.daemon())
	compare("Daemon's heap after all that, 100,000 tasks", longHeap, "with a hundredth, and 15 MB", shortHeap+maxHeapGrowth, 1)

	for i := few; i < many; i++ {
		long.spawn(childName(i), sleeper()...)
	}
	s.settle()
	times := race(s.commandRounds(), long.statusline(many), fresh.statusline(few))
	compare("statusline, 1,000 children and 100,000 tasks", times[0], "100 children, no tasks", times[1], 1.25)
	measureClearAll(long)
}

// measureClearAll times sends, which commit, before it and for as long as it runs.
func measureClearAll(h shepherd) {
	send := h.timing("shepherd-message-", "send", childName(0), "hello")
	usual := race(h.site.commandRounds(), send)[0]
	began, clearing := time.Now(), h.command("clear", "--all")
	check(clearing.Start())
	over := make(chan error, 1)
	go func() { over <- clearing.Wait() }()
	beside := []time.Duration{send()}
	for len(over) == 0 {
		beside = append(beside, send())
	}
	check(<-over)
	slices.Sort(beside)
	compare("clear --all, 100,000 tasks", span(time.Since(began)), "the slowest send beside it", span(beside[len(beside)-1]), noTarget)
	compare("send beside it", span(beside[len(beside)/2]), "before it", usual, noTarget)
	expect(h.run("tasks") == "", "clear --all left tasks")
}

// idleTop is the CPU time of a dashboard and its daemon, while nothing happens.
func idleTop(h shepherd) span {
	top := h.command("top")
	view := h.site.terminal(top)
	defer view.stop()
	view.await(childName(0))
	go func() { _, _ = io.Copy(io.Discard, view) }()
	h.site.settle()
	both := []int{top.Process.Pid, h.daemon()}
	before := effortOf(both)
	h.site.pause(time.Duration(h.site.size(10_000, 100)) * time.Millisecond)
	return span(effortOf(both).cpu - before.cpu)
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

// shown times a command on a terminal, until it has drawn the text.
func shown(h shepherd, text string, args ...string) trial {
	return func() time.Duration {
		began := time.Now()
		view := h.site.terminal(h.command(args...))
		defer view.stop()
		view.await(text)
		return time.Since(began)
	}
}
