package main

import "time"

// The targets for a child's memory: idle, and once it has printed or been read a lot.
const maxPerChild, maxAfterUse memory = 1.25e6, 2e6

func measureIdle(s *site) {
	children, period := s.size(100, 3), time.Duration(s.size(60_000, 100))*time.Millisecond
	all := []supervisor{s.shepherd(), s.tmux(), s.pueue()}
	s.crowd(children, all...)
	s.awaitSleepers(len(all) * children)
	own := [][]int{all[0].own(), all[1].own(), all[2].own()}
	expect(len(own[0]) == children+1, "shepherd has %d processes for %d children", len(own[0]), children)
	s.settle()

	var spent [3]effort
	for i := range own {
		spent[i] = effortOf(own[i])
	}
	s.pause(period)
	for i, before := range spent {
		after := effortOf(own[i])
		spent[i] = effort{after.cpu - before.cpu, after.wakeUps - before.wakeUps}
	}
	compare("CPU, 100 idle children, 60 s", span(spent[0].cpu), "0.1% of a core", span(period/1000), 1)
	compare("", span(spent[0].cpu), "tmux", span(spent[1].cpu), noTarget)
	compare("", span(spent[0].cpu), "pueue", span(spent[2].cpu), noTarget)
	compare("Wake-ups in that time", spent[0].wakeUps, "tmux", spent[1].wakeUps, noTarget)
	compare("", spent[0].wakeUps, "pueue", spent[2].wakeUps, noTarget)

	total := pss(own[0]...)
	compare("Memory per idle child, with the daemon's share", total/memory(children), "the limit", maxPerChild, 1)
	compare("Memory, 100 idle children", total, "tmux", pss(own[1]...), noTarget)
	compare("", total, "pueue", pss(own[2]...), noTarget)
}
