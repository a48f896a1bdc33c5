package main

import (
	"fmt"
	"time"
)

// operation is a command whose cost should follow neither children nor history.
type operation struct {
	title string
	trial func(shepherd) trial
}

func steadyOperations() []operation {
	first := childName(0)
	return []operation{
		{"statusline", func(h shepherd) trial { return h.timing(" working", "statusline") }},
		{"status", func(h shepherd) trial { return h.timing("agent working", "status", first) }},
		{"send", func(h shepherd) trial { return h.timing("shepherd-message-", "send", first, "hello") }},
		{"run --wait", func(h shepherd) trial { return h.timing("hello", "run", "--wait", "--", "echo", "hello") }},
	}
}

func measureChildren(s *site) {
	sizes := []int{s.size(10, 1), s.size(100, 2), s.size(1000, 3)}
	var homes []shepherd
	var listings []trial
	for _, children := range sizes {
		h, t := s.shepherd(), s.tmux()
		s.crowd(children, h, t)
		homes, listings = append(homes, h), append(listings, h.timing(childName(children-1), "ls"), t.listPanes(children))
	}
	s.settle()
	times := race(s.size(51, 1), listings...)
	for i, children := range sizes {
		compare(fmt.Sprintf("ls, %d children", children), times[2*i], "tmux list-panes -a", times[2*i+1], noTarget)
	}
	for _, op := range steadyOperations() {
		times := race(s.size(101, 1), op.trial(homes[0]), op.trial(homes[1]), op.trial(homes[2]))
		compare(op.title+", 100 children", times[1], "with 10", times[0], noTarget)
		compare(op.title+", 1,000 children", times[2], "with 100", times[1], noTarget)
	}
}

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
		operation{"ls, other herd", func(h shepherd) trial { return h.timing("neighbour", "ls", "--herd", "other") }},
		operation{"sent, other herd", func(h shepherd) trial { return h.timing("", "sent", "--herd", "other") }},
	) {
		tenfold(op.title, 101, aboutTheSame, op.trial)
	}
	// These two are known to follow history: one prints it, and the other loads it.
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
}
