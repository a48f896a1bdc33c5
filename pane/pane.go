// Package pane runs one child in a terminal of its own.
//
// A holder process owns the child's pty: it logs the output, keeps the screen,
// follows the child's state, types into it, and records its exit. Everything
// else here is the holder's client, and finds it by the child's folder, called
// dir throughout. The caller creates that folder and may keep outbox/, bin/ and
// agent/ in it; the other names there are this package's.
//
// If the holder is stopped, a call that needs it fails within 10 s with an error
// that wraps os.ErrDeadlineExceeded. The holder may still act on the request once
// it is woken. Only Link.Next waits for ever.
package pane

import (
	"time"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/holder"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

// The first arguments that mark a process as a holder or as the daemon.
const (
	HolderVerb = proc.HolderVerb
	DaemonVerb = proc.DaemonVerb
)

// Errors that callers tell apart.
var (
	ErrLost        = protocol.ErrLost        // the holder is gone and recorded no exit
	ErrEnded       = protocol.ErrEnded       // the child has ended
	ErrUnreachable = protocol.ErrUnreachable // the link to a Remote child is down
	ErrUnknownKey  = protocol.ErrUnknownKey  // Press was given a name that is no key's
)

// State is what a child's process is doing. It is empty if nothing says.
type State string

// The states.
const (
	Working    State = "working"
	Idle       State = "idle"
	NeedsInput State = "needs_input"
)

// Source is where a State came from.
type Source string

// The sources.
const (
	FromOSC     Source = "osc"     // an OSC 7501 report in the output
	FromReport  Source = "report"  // Tell
	FromPattern Source = "pattern" // one of Spec.Patterns
	FromPrompt  Source = "prompt"  // Spec.DetectPrompts
)

// Report is a child's state and how it is known.
type Report struct {
	Seq     uint64 // rises with every change, and so identifies a dialog
	State   State
	Source  Source
	Kind    string // why it needs input: "permission", "question" or "auth"; or if it is idle, "away" behind an editor, or "background" beside a command
	Text    string // bounded, valid UTF-8, without control characters
	Turns   uint64 // how many times it went from working or needing input to idle
	TurnEnd string // how the last turn ended: "done", "error", or plain "idle"
	OwnTurn bool   `json:",omitzero"` // the turn in progress, or else that one, took a line that a person typed
}

// Exit is how a child ended.
type Exit struct {
	Code   int    // 128+n for signal n
	Signal string // such as "SIGKILL"
	Tail   string // the last lines, as plain text of at most 8 KiB
	// Evicted means that a signal told the holder to end, as when the machine shuts down.
	Evicted bool `json:",omitzero"`
	// At is when the child ended. It is zero if the holder was stopped and found the
	// child dead on waking, or if the holder is of a release that did not record it.
	At time.Time `json:",omitzero"`
	// TailCut means that there was more output than Tail has.
	TailCut bool `json:",omitzero"`
	// InputCut means that whoever fed it went away before the end of the input.
	InputCut bool `json:",omitzero"`
}

// Status is all that a supervisor needs to know of a child.
type Status struct {
	PID        int
	Report     Report
	UnsentLine bool  // a person has typed something and not sent it
	Exit       *Exit // nil while it runs
	// Exiting, in a link's first status, means that the child is dead and its Exit will follow.
	Exiting bool `json:"-"`
}

// HolderOf returns the folder of the nearest holder among a process's
// ancestors. The search stops at a daemon and at a tmux or zellij server.
func HolderOf(pid int) (dir string, ok bool) { return proc.HolderOf(pid) }

// Hold is the holder's main function, for a process that Start made. It returns
// when the child has ended, and the process should then exit.
func Hold(dir string) error { return holder.Run(folder.Dir(dir)) }
