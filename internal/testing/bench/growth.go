package main

import "fmt"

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
