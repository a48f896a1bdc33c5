package main

import (
	"fmt"
	"time"
)

const greeting = "listening on port 8080"

// crowd fills each supervisor with children that print a line and sleep.
func (s *site) crowd(children int, supervisors ...supervisor) {
	command := s.script("echo %s; exec sleep 3600", greeting)
	for _, in := range supervisors {
		populate(in, children, command...)
	}
}

// settle lets the work that follows a burst of launches or output pass.
func (s *site) settle() { s.pause(time.Duration(s.size(2500, 100)) * time.Millisecond) }

func (h shepherd) statusline(children int) trial {
	return h.timing(fmt.Sprint(children, " working"), "statusline")
}

func (t tmux) listPanes(children int) trial {
	return t.timing(fmt.Sprintf("0:%d.0:", children), "list-panes", "-a")
}

func measureList(s *site) {
	children, h, t, q := s.size(100, 3), s.shepherd(), s.tmux(), s.pueue()
	s.crowd(children, h, t, q)
	s.awaitSleepers(3 * children)
	s.settle()
	times := race(s.commandRounds(),
		t.listPanes(children), q.timing(childName(children-1), "status"), h.statusline(children), h.timing(greeting, "ls"))
	compare("statusline, 100 children", times[2], "tmux list-panes -a", times[0], 1.5)
	compare("ls, 100 children", times[3], "tmux list-panes -a", times[0], 1.5)
	compare("", times[3], "pueue status", times[1], noTarget)
}
