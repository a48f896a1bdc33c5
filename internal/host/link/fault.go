package link

import (
	"errors"
	"os"

	"shepherd/internal/git/worktree"
	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
	"shepherd/pane"
)

const maxFault = 2000

// fault is an error on the link. Code names the one that callers tell apart, if it is one.
type fault struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

// codes are in the order in which an error is tried against them.
var codes = []struct {
	name string
	err  error
}{
	{"unreachable", pane.ErrUnreachable}, {"lost", pane.ErrLost}, {"ended", pane.ErrEnded},
	{"unknown_key", pane.ErrUnknownKey}, {"no_answer", os.ErrDeadlineExceeded},
	{"no_transcript", harness.ErrNoTranscript}, {"holds_work", worktree.ErrHoldsWork}, {"occupied", worktree.ErrOccupied},
}

func faultOf(err error) *fault {
	for _, code := range codes {
		if errors.Is(err, code.err) {
			return &fault{code.name, err.Error()}
		}
	}
	return &fault{Message: err.Error()}
}

func (f *fault) harmless() error { return &fault{f.Code, plain.Line(plain.Clip(f.Message, maxFault))} }

func (f *fault) Error() string { return f.Message }

func (f *fault) Unwrap() error {
	for _, code := range codes {
		if code.name == f.Code {
			return code.err
		}
	}
	return nil
}
