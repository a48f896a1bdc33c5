package protocol

import (
	"errors"
	"fmt"
	"time"

	"shepherd/pane/internal/profile"
)

// Limits of a screen's size.
const (
	DefaultCols = 120
	DefaultRows = 40
	MaxSide     = 1000
)

// The errors that keep their identity on the wire.
var (
	ErrLost        = errors.New("the child was lost: its holder is gone and recorded no exit")
	ErrEnded       = errors.New("the child has ended")
	ErrUnknownKey  = errors.New("unknown key")
	ErrUnreachable = errors.New("unreachable")
	ErrDialogGone  = errors.New("that dialog is no longer showing")
)

// The wire and disk forms of package pane's types, which say what the fields mean.
// They are not aliases, since the released types must stay in that package.
//
//nolint:revive // documented there
type (
	State   string
	Source  string
	Outcome string

	Report struct {
		Seq        uint64
		State      State
		Source     Source
		Kind, Text string
		Turns      uint64
		TurnEnd    string
		OwnTurn    bool `json:",omitzero"`
	}
	Exit struct {
		Code         int
		Signal, Tail string
		Evicted      bool      `json:",omitzero"`
		At           time.Time `json:",omitzero"`
		TailCut      bool      `json:",omitzero"`
		InputCut     bool      `json:",omitzero"`
	}
	Status struct {
		PID        int
		Report     Report
		UnsentLine bool
		Exit       *Exit
	}
	Typed struct {
		Outcome Outcome
		Reason  string
	}
	Pattern struct {
		State  State
		Title  bool
		Regexp string
		Screen bool
		Gate   bool
	}
	Spec struct {
		// These need not be UTF-8, and JSON would alter them as strings.
		Command, Env, Revive [][]byte
		Path, Dir            []byte
		Stdin, Waiter        []byte `json:",omitzero"`

		Umask         *int
		Cols, Rows    int
		LogLimit      int64
		CloseGrace    time.Duration
		Patterns      []Pattern
		DetectPrompts bool
		NoTTY, Fed    bool             `json:",omitzero"`
		Terminal      *profile.Profile `json:",omitzero"`
	}
)

// The values of State, Source and Outcome.
const (
	Working    State = "working"
	Idle       State = "idle"
	NeedsInput State = "needs_input"

	FromOSC     Source = "osc"
	FromReport  Source = "report"
	FromPattern Source = "pattern"
	FromPrompt  Source = "prompt"

	Held        Outcome = "held"
	Delivered   Outcome = "delivered"
	Unconfirmed Outcome = "unconfirmed"
)

// CheckState returns an error unless state is one of the three.
func CheckState(state State) error {
	if state != Working && state != Idle && state != NeedsInput {
		return fmt.Errorf("%q is not a state; use working, idle or needs_input", state)
	}
	return nil
}

// Sight is what a holder knows of who can see its child.
type Sight struct {
	// Touched means that a person has pressed a key since the last turn ended.
	Touched bool
	Viewers []Viewer
}

// Viewer is where a writable view runs.
type Viewer struct {
	// These are set in tmux: its program, its socket and the view's pane.
	Tmux, Socket, Pane string `json:",omitzero"`
	// Away means that its terminal has said that it lost the focus.
	Away bool `json:",omitzero"`
	// Dedicated means that the terminal is the child's alone, and so is its scrollback.
	Dedicated bool `json:",omitzero"`
}

// TerminalChange is a view's new size, or else its profile. An older holder reads the size alone.
type TerminalChange struct {
	Size
	Profile *profile.Profile `json:",omitzero"`
}

// CopyPrefix starts a frame for a view that sets the clipboard, and does nothing else.
const CopyPrefix = "\x1b]52;"

// Part announces the bytes of a file from one offset to another.
type Part struct {
	Name     string
	From, To int64
}
