package pane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"shepherd/pane/internal/frame"
)

// protocolVersion rises only for a change that an old holder would misread.
// A new operation or field is not one: old holders outlive upgrades.
const protocolVersion = 1

// A connection carries one request, then the frames that its operation calls for.
const (
	kindRequest frame.Kind = 'Q' // client: a request
	kindMore    frame.Kind = 'M' // client: answer again when there is news
	kindInput   frame.Kind = 'I' // client: bytes for the child
	kindResize  frame.Kind = 'Z' // client: a size
	kindAnswer  frame.Kind = 'A' // holder: what the operation gives
	kindData    frame.Kind = 'D' // holder: bytes for a view, or rows after a snapshot
	kindError   frame.Kind = 'E' // holder: a refusal, after which it hangs up
)

type operation string

const (
	opSupervise operation = "supervise" // a Status, and another for each More
	opWatch     operation = "watch"     // nothing, and again for each More once the screen has changed
	opSnapshot  operation = "snapshot"
	opLastLine  operation = "last_line"
	opTell      operation = "tell"
	opEnd       operation = "end"
	opPress     operation = "press"
	opType      operation = "type"
	opView      operation = "view"
)

func (op operation) writes() bool {
	return op == opTell || op == opEnd || op == opPress || op == opType || op == opView
}

// timeless operations work between any two versions, so that every child can be followed and ended.
func (op operation) timeless() bool { return op == opSupervise || op == opEnd }

type size struct{ Cols, Rows int }

type request struct {
	Version  int
	Op       operation
	Writable bool     `json:",omitzero"` // without it, the connection changes nothing
	Size     size     `json:",omitzero"`
	State    State    `json:",omitzero"`
	Text     []byte   `json:",omitzero"`
	Keys     []string `json:",omitzero"`
	Dialog   uint64   `json:",omitzero"`
	ID       string   `json:",omitzero"`
	Force    bool     `json:",omitzero"`
	Confirm  bool     `json:",omitzero"` // the supervisor has taken the exit only once it sends More
}

func parseRequest(kind frame.Kind, payload []byte) (request, error) {
	// The version is read by itself, since the other fields may have changed with it.
	var header struct{ Version int }
	if kind != kindRequest || json.Unmarshal(payload, &header) != nil {
		return request{}, errors.New("the holder was sent something that is not a request")
	}
	var r request
	unreadable := json.Unmarshal(payload, &r)
	switch {
	case unreadable == nil && r.Op.timeless():
	case header.Version > protocolVersion:
		return request{}, fmt.Errorf("this child's holder is older than this shepherd (protocol %d, not %d); use the shepherd that started it",
			protocolVersion, header.Version)
	case header.Version < protocolVersion:
		return request{}, fmt.Errorf("this shepherd is older than the child's holder (protocol %d, not %d); upgrade it",
			header.Version, protocolVersion)
	case unreadable != nil:
		return request{}, fmt.Errorf("the holder cannot read the request: %w", unreadable)
	}
	if r.Op.writes() && !r.Writable {
		return request{}, errReadOnly
	}
	return r, nil
}

var errReadOnly = errors.New("this connection is read-only; use shepherd open to type")

// refusal is an error on the wire. Code names the one that callers tell apart, if it is one.
type refusal struct{ Code, Message string }

func codedErrors() map[string]error {
	return map[string]error{"ended": ErrEnded, "unknown_key": ErrUnknownKey, "dialog_gone": errDialogGone}
}

func refusalOf(err error) refusal {
	for code, known := range codedErrors() {
		if errors.Is(err, known) {
			return refusal{code, err.Error()}
		}
	}
	return refusal{Message: err.Error()}
}

func (r refusal) Error() string { return r.Message }
func (r refusal) Unwrap() error { return codedErrors()[r.Code] }

func sendJSON[T any](w io.Writer, kind frame.Kind, value T) error {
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
