package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func measureMemory(s *site) {
	children, lines := s.size(100, 3), s.size(10_000, 100)
	var text []byte
	for n := range lines {
		text = plainLine(text, n)
	}
	h, t := s.shepherd(), s.tmux(fmt.Sprint("set -g history-limit ", lines))
	command := s.script("cat %s; exec sleep 3600", s.file(text))
	populate(h, children, command...)
	populate(t, children, command...)
	for i := range children {
		name := childName(i)
		s.awaitScreen(h, name, serial(lines-1))
		s.awaitScreen(t, name, serial(lines-1))
		expect(h.run("read", name, "--lines", strconv.Itoa(lines)) == string(text), "shepherd lacks lines of %s", name)
		expect(strings.HasPrefix(t.run("capture-pane", "-p", "-S", "-", "-t", ":"+name), string(text)), "tmux lacks lines of %s", name)
	}
	s.settle()
	others := h.own()
	compare("Memory, 100 children with 10,000 lines each", pss(others...), "tmux", pss(t.own()...), 0.5)
	t.stop()

	s.printIn(h, "flooder", s.tenthOfAGigabyte(), 10)
	s.settle()
	holder := slices.DeleteFunc(h.own(), func(pid int) bool { return slices.Contains(others, pid) })
	expect(len(holder) == 1, "found %d holders of one child", len(holder))
	compare("Memory of one more child, after 1 GB of output", pss(holder...), "the limit", maxAfterUse, 1)
	// Serving the screen makes garbage, and so brings in the collector and its tables.
	for range s.size(3, 1) {
		race(s.size(150, 1), h.timing("coverage", "read", "flooder"))
		s.settle()
	}
	compare("The same, after its screen was read 450 times", pss(holder...), "the limit", maxAfterUse, 1)

	alone := s.shepherd()
	h.stop()
	s.crowd(1, alone)
	s.settle()
	t = s.tmux()
	compare("Memory, one child and the daemon", pss(alone.own()...), "tmux", pss(t.own()...), noTarget)
}
