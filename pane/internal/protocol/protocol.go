// Package protocol is what a holder and its clients say to each other. Holders outlive
// upgrades, so every release must understand every other's.
package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"shepherd/pane/internal/frame"
)

// Version rises only for a change that an old holder would misread.
// A new operation or field is not one: old holders outlive upgrades.
const Version = 1

// A connection carries one request, then the frames that its operation calls for.
const (
	KindRequest frame.Kind = 'Q' // client: a request
	KindMore    frame.Kind = 'M' // client: answer again when there is news
	KindInput   frame.Kind = 'I' // client: bytes for the child
	KindResize  frame.Kind = 'Z' // client: a TerminalChange
	KindAnswer  frame.Kind = 'A' // holder: what the operation gives
	KindData    frame.Kind = 'D' // holder: bytes for a view or a waiter, or rows after a snapshot
	KindStderr  frame.Kind = 'R' // holder: standard error, for a waiter
	KindError   frame.Kind = 'E' // holder: a refusal, after which it hangs up
)

// Operation is what a Request asks for.
type Operation string

// The operations.
const (
	OpSupervise Operation = "supervise" // a Status, and another for each More
	OpWatch     Operation = "watch"     // nothing, and again for each More once the screen has changed
	OpSnapshot  Operation = "snapshot"
	OpLastLine  Operation = "last_line"
	OpTell      Operation = "tell"
	OpEnd       Operation = "end"
	OpPress     Operation = "press"
	OpType      Operation = "type"
	OpView      Operation = "view"
	OpSight     Operation = "sight"
	OpOutput    Operation = "output" // Data and Stderr, and an Answer after the last
	OpFeed      Operation = "feed"   // the client sends Input, and an empty one after the last
	// OpCopy is answered by the relay of a holder on another machine: a Part and its Data for each file, and then an empty Part.
	OpCopy Operation = "copy"
)

// Writes reports whether an operation can change the child.
func (op Operation) Writes() bool {
	return op == OpTell || op == OpEnd || op == OpPress || op == OpType || op == OpView || op == OpFeed
}

// VersionFree operations work between any two versions, so that every child can be followed and ended.
func (op Operation) VersionFree() bool { return op == OpSupervise || op == OpEnd }

// Size is a screen's or a terminal's, in cells.
type Size struct{ Cols, Rows int }

// Request opens a connection.
type Request struct {
	Version   int
	Op        Operation
	Writable  bool     `json:",omitzero"` // without it, the connection changes nothing
	Size      Size     `json:",omitzero"`
	Viewer    Viewer   `json:",omitzero"`
	State     State    `json:",omitzero"`
	Text      []byte   `json:",omitzero"`
	Keys      []string `json:",omitzero"`
	Dialog    uint64   `json:",omitzero"`
	ByProgram bool     `json:",omitzero"`
	ID        string   `json:",omitzero"`
	Force     bool     `json:",omitzero"`
	// Files are the names of files and spools to copy, and Sizes says how much the client has of each spool's files.
	Files   []string         `json:",omitzero"`
	Sizes   map[string]int64 `json:",omitzero"`
	Confirm bool             `json:",omitzero"` // the supervisor has taken the exit only once it sends More
}

// ParseRequest reads a first frame, and refuses one that this holder must not act on.
func ParseRequest(kind frame.Kind, payload []byte) (Request, error) {
	// The version is read by itself, since the other fields may have changed with it.
	var header struct{ Version int }
	if kind != KindRequest || json.Unmarshal(payload, &header) != nil {
		return Request{}, errors.New("the holder was sent something that is not a request")
	}
	var r Request
	unreadable := json.Unmarshal(payload, &r)
	switch {
	case unreadable == nil && r.Op.VersionFree():
	case header.Version > Version:
		return Request{}, fmt.Errorf("this child's holder is older than this shepherd (protocol %d, not %d); use the shepherd that started it",
			Version, header.Version)
	case header.Version < Version:
		return Request{}, fmt.Errorf("this shepherd is older than the child's holder (protocol %d, not %d); upgrade it",
			header.Version, Version)
	case unreadable != nil:
		return Request{}, fmt.Errorf("the holder cannot read the request: %w", unreadable)
	}
	if r.Op.Writes() && !r.Writable {
		return Request{}, ErrReadOnly
	}
	return r, nil
}

// ErrReadOnly refuses a change on a connection that did not ask to write.
var ErrReadOnly = errors.New("this connection is read-only; use shepherd open to type")

// Refusal is an error on the wire. Code names the one that callers tell apart, if it is one.
type Refusal struct{ Code, Message string }

func codedErrors() map[string]error {
	return map[string]error{"ended": ErrEnded, "lost": ErrLost, "unknown_key": ErrUnknownKey, "dialog_gone": ErrDialogGone}
}

// RefusalOf is the wire form of err.
func RefusalOf(err error) Refusal {
	for code, known := range codedErrors() {
		if errors.Is(err, known) {
			return Refusal{code, err.Error()}
		}
	}
	return Refusal{Message: err.Error()}
}

func (r Refusal) Error() string { return r.Message }
func (r Refusal) Unwrap() error { return codedErrors()[r.Code] }

// SendJSON writes value as one frame.
func SendJSON[T any](w io.Writer, kind frame.Kind, value T) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if len(payload) > frame.MaxSize {
		return frame.ErrTooLarge
	}
	_, err = w.Write(frame.Append(nil, kind, payload))
	return err
}
