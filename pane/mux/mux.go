// Package mux shows a command in a pane of a terminal multiplexer, tmux or
// zellij. An adapter only opens, focuses, labels and closes a pane: it never
// reads one or types into one. Every call to a multiplexer has a time limit.
//
// Targets, panes and servers are plain values that survive JSON, so one process
// can capture where a pane belongs and another can open it later.
package mux

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"shepherd/internal/text/suggest"
)

// ErrGone means that a pane or its server no longer exists.
var ErrGone = errors.New("gone")

// Place says where a pane opens.
type Place string

// The places.
const (
	PTY         Place = "pty"  // no pane
	inTmux      Place = "tmux" // a background window
	inTmuxRight Place = "tmux-right"
	inTmuxDown  Place = "tmux-down"
	inZellij    Place = "zellij" // a background tab
)

// ParsePlace reads a place's name. The empty name is PTY.
func ParsePlace(text string) (Place, error) {
	names := []string{string(PTY), string(inTmux), string(inTmuxRight), string(inTmuxDown), string(inZellij)}
	if text == "" {
		return PTY, nil
	}
	if slices.Contains(names, text) {
		return Place(text), nil
	}
	if meant, ok := suggest.Closest(text, names); ok {
		return "", fmt.Errorf("no place named %q; did you mean %q?", text, meant)
	}
	return "", fmt.Errorf("no place named %q; the places are %s", text, strings.Join(names, ", "))
}

// ownSession takes the panes of a caller that is outside the multiplexer.
const ownSession = "shepherd"

// Target is where a caller wants a pane. Its fields are for serialising.
type Target struct {
	Place   Place    `json:"place,omitempty"`
	Server  Server   `json:"server,omitzero"`
	Session string   `json:"session,omitempty"` // the caller's; "" outside the multiplexer
	Beside  string   `json:"beside,omitempty"`  // the caller's pane
	Env     []string `json:"env,omitempty"`     // the little that a multiplexer needs, and no secrets
}

// Pane is a pane that Open made. Its fields are for serialising.
type Pane struct {
	Target Target `json:"target"`
	ID     string `json:"id"`
	// PID and Instance tell this pane from a later one with the same ID.
	PID      int    `json:"pid,omitempty"`
	Instance string `json:"instance"`
}

// String names the pane for diagnostics.
func (p Pane) String() string { return string(p.Target.Place) + " " + p.ID }

// Within reports whether the pane is in the tmux server or zellij session that a target means.
func (p Pane) Within(target Target) bool {
	switch {
	case p.Target.Place == inZellij || target.Place == inZellij:
		return p.Target.Place == target.Place && cmp.Or(p.Target.Session, ownSession) == cmp.Or(target.Session, ownSession)
	case target.Server.Instance != "":
		return p.Instance == target.Server.Instance
	default:
		return p.Target.Server.Socket == ""
	}
}

type adapter interface {
	capture(place Place, environ []string) (Target, error)
	open(target Target, title string, argv []string, focus bool) (Pane, error)
	focus(Pane) error
	close(Pane) error
}

func (p Place) adapter() (adapter, error) {
	switch p {
	case inTmux, inTmuxRight, inTmuxDown:
		return tmux{}, nil
	case inZellij:
		return zellij{}, nil
	default:
		return nil, fmt.Errorf("place %q has no pane; use tmux or zellij", p)
	}
}

// Capture finds the multiplexer that a caller with this environment means. For
// PTY it returns the zero Target, which cannot be opened.
func Capture(place Place, environ []string) (Target, error) {
	if place == PTY {
		return Target{}, nil
	}
	adapter, err := place.adapter()
	if err != nil {
		return Target{}, err
	}
	return adapter.capture(place, environ)
}

// Hint returns the command that shows the target's panes to a caller outside
// the multiplexer, and "" for any other.
func (t Target) Hint() string {
	switch {
	case t.Place == "" || t.Session != "":
		return ""
	case t.Place == inZellij:
		return "zellij attach " + ownSession
	default:
		return "tmux attach -t " + ownSession
	}
}

// Open runs argv in a new pane, which closes when argv ends. The title and
// argv are never interpreted. The focus moves only if asked.
func Open(target Target, title string, argv []string, focus bool) (Pane, error) {
	adapter, err := target.Place.adapter()
	if err != nil {
		return Pane{}, err
	}
	if len(argv) == 0 {
		return Pane{}, errors.New("cannot open a pane without a command")
	}
	pane, err := adapter.open(target, oneLine(title), argv, focus)
	if err != nil {
		return Pane{}, fmt.Errorf("cannot open a pane for %s: %w", oneLine(title), err)
	}
	return pane, nil
}

// Focus brings a pane before the user, or fails with ErrGone.
func Focus(pane Pane) error {
	adapter, err := pane.Target.Place.adapter()
	if err != nil {
		return err
	}
	return adapter.focus(pane)
}

// Close removes a pane if it is still there.
func Close(pane Pane) error {
	adapter, err := pane.Target.Place.adapter()
	if err != nil {
		return err
	}
	if err := adapter.close(pane); !errors.Is(err, ErrGone) {
		return err
	}
	return nil
}
