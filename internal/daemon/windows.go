package daemon

import (
	"errors"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"shepherd/pane/mux"
	"shepherd/tasks"
)

// windowStates keeps each live child's state on its pane and window in tmux.
type windowStates struct {
	*ledger
	// servers are by their instance.
	servers map[string]*paneServer
}

// paneServer is one multiplexer's share. Changes that come while it is being told of one are told as one.
type paneServer struct {
	instance string
	telling  sync.Mutex
	// due means that a call of tell is on its way.
	due   bool
	panes map[string]*childPane
}

type childPane struct {
	mux.Pane
	// child is empty once it has another pane.
	child string
	// told is what the pane has or is being given, unless that is in doubt.
	told    string
	inDoubt bool
}

// follow has a pane carry a child's state, in place of any that it had before. It is called under the lock.
func (w windowStates) follow(child string, pane mux.Pane) *paneServer {
	for _, s := range w.servers {
		for _, p := range s.panes {
			if p.child == child {
				p.child = ""
			}
		}
	}
	s := w.servers[pane.Instance]
	if s == nil {
		s = &paneServer{instance: pane.Instance, panes: map[string]*childPane{}}
		w.servers[pane.Instance] = s
	}
	s.panes[pane.ID] = &childPane{Pane: pane, child: child, inDoubt: true}
	return s
}

func (w windowStates) react(tasks.Changes) {
	for _, s := range w.servers {
		if !s.due && len(w.outdated(s)) > 0 {
			s.due = true
			go w.tell(s)
		}
	}
}

func (w windowStates) outdated(s *paneServer) (states []mux.PaneState) {
	for _, p := range s.panes {
		if state := w.stateOf(p.child); p.inDoubt || state != p.told {
			states = append(states, mux.PaneState{Pane: p.Pane, State: state})
		}
	}
	return states
}

// stateOf is the most pressing of the words in a child's row, and empty once it has ended.
func (w windowStates) stateOf(id string) string {
	c := w.registry.Child(id)
	for c != nil && c.Replaced() {
		c = w.registry.Child(c.Successor)
	}
	if c == nil || c.Ended() && (!c.Down() || c.State == tasks.Lost) {
		return ""
	}
	switch t := c.OpenTask(); {
	case c.Down():
		return "down"
	case w.registry.NeedsPerson(c):
		return "needs input"
	case c.Unseen():
		return "unseen"
	case t != nil && t.State == tasks.Waiting:
		return "waiting"
	case t != nil && t.Phase() != "" && t.Phase() != tasks.Finishing: // which is over in a moment
		return string(t.Phase())
	case t == nil && c.Ready():
		return "ready"
	case t == nil && c.Service != nil:
		return string(tasks.Starting)
	default:
		return strings.ReplaceAll(string(c.State), "_", " ")
	}
}

// tell returns once a server has the present states, or has failed to take them.
func (w windowStates) tell(s *paneServer) {
	s.telling.Lock()
	defer s.telling.Unlock()
	var states []mux.PaneState
	w.withLock(func() {
		states, s.due = w.outdated(s), false
		for _, state := range states {
			p := s.panes[state.Pane.ID]
			p.told, p.inDoubt = state.State, false
		}
	})
	if len(states) == 0 {
		return
	}
	carriers, err := mux.ShowStates(states)
	failed := err != nil && !errors.Is(err, mux.ErrGone)
	if failed {
		log.Print(err)
	}
	w.withLock(func() {
		for _, state := range states {
			if id := state.Pane.ID; state.State == "" || !failed && !slices.Contains(carriers, id) {
				delete(s.panes, id)
			} else if failed {
				s.panes[id].inDoubt = true
			}
		}
		if len(s.panes) == 0 {
			delete(w.servers, s.instance)
		} else if failed && !s.due {
			// A server that was stopped must not keep old states.
			s.due = true
			time.AfterFunc(endLimit, func() { w.tell(s) })
		}
	})
}
