package main

import "time"

// measureNeighbour also floods a tmux pane, which shares nothing with Shepherd
// but the machine, to tell a slow daemon from busy processors.
func measureNeighbour(s *site) {
	h, t, flooding := s.shepherd(), s.tmux(), s.fifo()
	s.crowd(1, h, t)
	flood := s.script("cat %[1]s; echo >%[2]s; while cat %[1]s; do :; done", s.load(s.size(10e6, 1e4), plainLine).path, flooding)
	status, panes := h.timing("agent working", "status", childName(0)), t.listPanes(1)
	asking := func(ask trial) trial {
		return func() time.Duration { return time.Duration(race(s.size(31, 1), ask)[0]) }
	}
	during := func(in supervisor, end func(), ask trial) trial {
		return func() time.Duration {
			in.spawn("flooder", flood...)
			defer end()
			flooding.receive()
			return asking(ask)()
		}
	}
	closeChild, closePane := func() { h.run("close", "flooder") }, func() { t.run("kill-window", "-t", ":flooder") }
	times := race(s.size(21, 1),
		during(h, closeChild, status), asking(status), during(t, closePane, status), during(t, closePane, panes), asking(panes))
	compare("status while another child floods", times[0], "with no flood", times[1], aboutTheSame)
	compare("", times[0], "with a flood in tmux", times[2], aboutTheSame)
	printLine("(tmux list-panes while a pane floods)", times[3].String(), "with no flood", times[4].String(), figure(float64(times[3])/float64(times[4]))+"×", "")
}
