package mux

import (
	"slices"
	"strings"
)

const (
	stateOption = "@shepherd_state"
	// ownerOption is on a window that Open made, and names the pane whose state it carries.
	ownerOption = "@shepherd_pane"
	// statesPerCall keeps a call well under tmux's limit of about 16 KB.
	statesPerCall = 40
)

// PaneState is a word or two for a pane to carry. An empty State takes them away.
type PaneState struct {
	Pane  Pane
	State string
}

// ShowStates sets the tmux option @shepherd_state on panes of one Instance, and
// on the windows that Open made for them. It returns the ids of the panes that
// can carry a state from now on: none in zellij, and none that is gone.
func ShowStates(states []PaneState) (carriers []string, err error) {
	for batch := range slices.Chunk(states, statesPerCall) {
		first := batch[0].Pane
		if first.Target.Place == inZellij {
			return nil, nil
		}
		var commands []command
		for _, s := range batch {
			commands = append(commands, s.commands()...)
		}
		if carriers, err = first.server().runAndTidy(first.Target.Env, "", commands...); err != nil {
			return nil, err
		}
	}
	return carriers, nil
}

// commands do nothing, and do not fail, if the pane is gone. The window's value
// is copied from the pane's, so that the text is never part of a command line.
func (s PaneState) commands() []command {
	id := s.Pane.ID
	onPane := command{"set-option", "-pq", "-t", id, stateOption, literal(oneLine(s.State))}
	onWindow := "set-option -wqF -t " + id + " " + stateOption + " '#{" + stateOption + "}'"
	if s.State == "" {
		onPane, onWindow = command{"set-option", "-pqu", "-t", id, stateOption}, "set-option -wqu -t "+id+" "+stateOption
	}
	return []command{onPane, {"if-shell", "-F", "-t", id, "#{==:#{" + ownerOption + "}," + id + "}", onWindow}}
}

// LeavePane is for the command of a pane to call as it ends, with its
// environment. It takes the state off the pane, and off a window that other panes keep open.
func LeavePane(environ []string) {
	if server, pane, ok := paneOf(environ); ok {
		// tmux does not redraw its bar when a pane ends, but does when an option changes.
		_, _ = server.runAndTidy(serverEnv(environ), pane, PaneState{Pane: Pane{ID: pane}}.commands()...)
	}
}

// runAndTidy runs commands, and then takes our options off each window whose
// own pane has ended, has moved or is the one leaving. It returns the server's panes.
func (s Server) runAndTidy(env []string, leaving string, commands ...command) (panes []string, err error) {
	run := func(commands ...command) (string, error) {
		if s.Instance == "" {
			return s.run(env, commands...)
		}
		return s.runGuarded(env, "", commands...)
	}
	out, err := run(append(commands, command{"list-panes", "-a", "-F", "#{window_id} #{pane_id} #{" + ownerOption + "}"})...)
	if refusedWith(err, "no current") { // the server has no session left
		return nil, nil
	}
	hasOwner := map[string]bool{}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) > 1 {
			panes = append(panes, fields[1])
		}
		if len(fields) > 2 {
			window, pane, owner := fields[0], fields[1], fields[2]
			hasOwner[window] = hasOwner[window] || pane == owner && pane != leaving
		}
	}
	var tidying []command
	for window, has := range hasOwner {
		if !has {
			tidying = append(tidying, command{"set-option", "-wqu", "-t", window, ownerOption}, command{"set-option", "-wqu", "-t", window, stateOption})
		}
	}
	if len(tidying) > 0 {
		_, err = run(tidying...)
	}
	return panes, err
}
