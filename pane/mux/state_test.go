package mux

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (s testServer) showStates(states ...PaneState) []string {
	s.Helper()
	carriers, err := ShowStates(states)
	s.must(err)
	return carriers
}

// windowStates gives each window's own option, which a format would hide behind its active pane's.
func (s testServer) windowStates() string {
	var states []string
	for window := range strings.FieldsSeq(s.tmux("list-windows", "-F", "#{window_id}")) {
		states = append(states, s.tmux("show", "-wqv", "-t", window, stateOption))
	}
	return strings.Join(states, "|")
}

func TestOnlyAWindowOfOursCarriesAState(t *testing.T) {
	m := newMachine(t, "tmux")
	s := m.serverAt("socket")
	inside := s.start()
	window, split := m.open(m.capture(inTmux, inside...), "window"), m.open(m.capture(inTmuxRight, inside...), "split")
	s.showStates(PaneState{window, "needs input"}, PaneState{split, "idle"})
	m.equal(s.windowStates(), "|needs input")
	m.equal(s.tmux("list-panes", "-a", "-F", "<#{@shepherd_state}>"), "<>\n<idle>\n<needs input>")
	s.showStates(PaneState{window, hostile})
	m.equal(s.windowStates(), "|"+literal(hostileShown))

	s.tmux("split-window", "-t", window.ID, "cat")
	s.tmux("join-pane", "-s", window.ID, "-t", split.ID)
	s.showStates(PaneState{window, "working"})
	m.equal(s.windowStates(), "|")
}

func TestManyStatesAreShownThoughSomePanesAreGone(t *testing.T) {
	m := newMachine(t, "tmux")
	s := m.serverAt("socket")
	pane := m.open(m.capture(inTmux, s.start()...), "window")
	var states []PaneState
	for i := range 200 {
		gone := pane
		gone.ID = fmt.Sprint("%", 100+i)
		states = append(states, PaneState{gone, "wrong"})
	}
	carriers := s.showStates(slices.Insert(states, 150, PaneState{pane, "idle"})...)
	m.equal(fmt.Sprint(carriers), "[%0 "+pane.ID+"]")
	m.equal(s.tmux("list-panes", "-a", "-F", "<#{@shepherd_state}>"), "<>\n<idle>")
	m.equal(s.windowStates(), "|idle")
}
